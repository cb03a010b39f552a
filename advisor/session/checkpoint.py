"""A stored `ReadingState`, so that the next process reads only what was appended to a large transcript.

A checkpoint is disposable. Whatever is wrong with it, it is deleted and the transcript is read afresh.
"""

import contextlib
import io
import os
import pickle
import zlib
from pathlib import Path

from advisor.baseline.table import PriceTable
from advisor.session import checkpoint_files, versions
from advisor.session.reading_state import ReadingState
from advisor.transcript.events import Quotation
from advisor.transcript.file_mark import FileMark

_MODULES_OF_THE_STATE = (
    "advisor.baseline.",
    "advisor.session.",
    "advisor.transcript.",
    "advisor.usage",
    "collections",
    "pathlib",
)
_PLAIN_TYPES = ("dict", "float", "int", "list", "set", "str", "tuple")


def save(state: ReadingState, prices: PriceTable) -> None:
    """It never fails, since nothing depends on a checkpoint."""
    path = state.session.path
    with contextlib.suppress(OSError, pickle.PicklingError, RecursionError):
        marks = [FileMark.of(tail.path, tail.offset) for tail in state.tails if tail.offset]
        packed = io.BytesIO()
        pickler = pickle.Pickler(packed, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = {Quotation: _as_masked_text}
        pickler.dump((marks, state))
        del pickler  # its table of every object is large
        checkpoint_files.write(_name(path, state.has_subagents), path, _key(path, prices), packed.getvalue())


def load(path: Path, prices: PriceTable, with_subagents: bool) -> ReadingState | None:
    name = _name(path, with_subagents)
    packed = checkpoint_files.read(name, path, _key(path, prices))
    if packed is None:
        return None
    with contextlib.suppress(Exception):  # unpickling can raise almost anything
        marks, state = _StateUnpickler(packed).load()
        if isinstance(state, ReadingState) and all(mark.still_holds() for mark in marks):
            return state
    checkpoint_files.delete(name)
    return None


def _name(path: Path, with_subagents: bool) -> str:
    """Hooks read no subagent's file, so a state that includes some is stored apart from theirs."""
    number = zlib.crc32(os.fsencode(path.absolute()))
    if with_subagents:
        return f"{number:08x}-with-subagents"
    return f"{number:08x}"


def _key(path: Path, prices: PriceTable) -> bytes:
    """The state holds the path as it was spelled, so that is part of the key too."""
    return ascii([str(path), versions.CODE, versions.of_prices(prices)]).encode()


def _as_masked_text(quotation: Quotation) -> tuple[type[str], tuple[str]]:
    """A quotation holds a reply before masking, which must not reach the disk."""
    return str, (str(quotation),)


class _StateUnpickler(pickle.Unpickler):
    """It builds only the classes that a state is made of, so a pickle cannot name a function to run."""

    def find_class(self, module: str, name: str) -> type:
        if module.startswith(_MODULES_OF_THE_STATE) or (module == "builtins" and name in _PLAIN_TYPES):
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a reading state")
