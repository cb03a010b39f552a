"""Pickles and unpickles a reading state, using little memory and never storing a reply before masking its secrets.

Pickle remembers every object until it is done, which for a very long session takes as much memory as the session.
So the state's long tables go ahead of it in slices, each a pickle of its own. An entry in an earlier slice comes back
equal, but no longer shared with other parts of the state. The last slice, which new rows may change, is shared.
"""

import pickle
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from advisor.claude.transcript.events import Quotation

_LONG_TABLE = 50_000  # A table with this many entries is stored in slices.
_SLICES = 40
_MODULES_OF_THE_STATE = (
    "advisor.pricing.price_table",
    "advisor.session.",
    "advisor.claude.transcript.",
    "advisor.trim.trim_choice",
    "advisor.usage",
    "collections",
    "pathlib",
)
_PLAIN_TYPES = ("dict", "float", "int", "list", "set", "str", "tuple")

Table = dict[Any, Any] | list[Any] | set[Any]


def dump(state: object, file: BinaryIO) -> None:
    tables = list(_long_tables(state, set()))
    _Pickler(file).dump([type(table)() for table in tables])
    slicers = [_slices_of(table) for table in tables]
    if tables:
        for _ in range(_SLICES - 1):
            _Pickler(file).dump([next(slicer) for slicer in slicers])
    last_slices = [next(slicer) for slicer in slicers]
    pickler = _PicklerWithoutTables(file, tables) if tables else _Pickler(file)
    pickler.dump((state, last_slices))


def load(file: BinaryIO) -> object:
    """Read back a state that `dump` wrote. Damaged data can raise almost any exception."""
    tables = _Unpickler(file, []).load()
    if tables:
        for _ in range(_SLICES - 1):
            _extend(tables, _Unpickler(file, []).load())
    state, last_slices = _Unpickler(file, tables).load()
    _extend(tables, last_slices)
    return state


def _long_tables(owner: object, visited: set[int]) -> Iterator[Table]:
    for value in vars(owner).values():
        if id(value) in visited:
            continue
        visited.add(id(value))
        if type(value) in (dict, list, set):
            if len(value) >= _LONG_TABLE:
                yield value
        elif hasattr(value, "__dict__"):
            yield from _long_tables(value, visited)


def _slices_of(table: Table) -> Iterator[Table]:
    entries: Iterator[Any] = iter(table.items() if isinstance(table, dict) else table)
    for number in range(_SLICES):
        start = len(table) * number // _SLICES
        end = len(table) * (number + 1) // _SLICES
        yield type(table)(islice(entries, end - start))


def _extend(tables: list[Table], slices: list[Any]) -> None:
    for table, entries in zip(tables, slices, strict=True):
        if isinstance(table, list):
            table.extend(entries)
        else:
            table.update(entries)


def _as_masked_text(quotation: Quotation) -> tuple[type[str], tuple[str]]:
    """Pickle a quotation as masked text, because the secrets in the raw reply must not reach the disk."""
    return str, (str(quotation),)


class _Pickler(pickle.Pickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.dispatch_table = {Quotation: _as_masked_text}


class _PicklerWithoutTables(_Pickler):
    """A pickler that writes each long table's number in place of the table."""

    def __init__(self, file: BinaryIO, tables: list[Table]) -> None:
        super().__init__(file)
        self._numbers = {id(table): number for number, table in enumerate(tables)}

    def persistent_id(self, value: object) -> int | None:
        return self._numbers.get(id(value))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: BinaryIO, tables: list[Table]) -> None:
        super().__init__(file)
        self._tables = tables

    def persistent_load(self, number: int) -> Table:
        return self._tables[number]

    def find_class(self, module: str, name: str) -> type:
        """Allow only the classes that make up a reading state, so that a pickle cannot name a function to run."""
        if module.startswith(_MODULES_OF_THE_STATE) or (module == "builtins" and name in _PLAIN_TYPES):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a reading state")
