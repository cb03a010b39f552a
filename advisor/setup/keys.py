"""Reads and sets single keys in Claude Code's settings and in our config, whose comments and spelling are kept."""

import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from msgspec import Struct

from advisor.errors import AdvisorError
from advisor.setup.edit import Plan

Table = MutableMapping[str, Any]


class Key(Struct, frozen=True):
    section: str | None  # The config's section, or None for a key of Claude Code's settings.
    name: str
    new: Any
    old: Any = None  # None means that the key was absent.


def value_of(plan: Plan, path: Path, key: Key) -> Any:
    """The key's value in the file as planned so far, or None."""
    return _get(_parse(plan, path, is_config=key.section is not None), key)


def change(plan: Plan, path: Path, wanted: list[Key]) -> list[Key]:
    """Plans to set these keys of one file. Returns those that had another value, each with that value."""
    if not wanted:
        return []
    is_config = wanted[0].section is not None
    document = _parse(plan, path, is_config)
    keys = [Key(key.section, key.name, key.new, _get(document, key)) for key in wanted]
    changed = [key for key in keys if key.old != key.new]
    for key in changed:
        _set(path, document, key)
    if changed and is_config:
        plan.set_text(path, _as_toml(path, document, plan.text(path) or ""))
    elif changed:
        plan.set_settings(path, dict(document))
    return changed


def _parse(plan: Plan, path: Path, is_config: bool) -> Table:
    if not is_config:
        return plan.settings(path)
    try:
        return tomlkit.parse((plan.text(path) or "").removeprefix("\ufeff"))
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        raise AdvisorError(f"{path} is not valid TOML, so it was left alone: {error}") from error


def _as_toml(path: Path, document: Table, earlier_text: str) -> str:
    text = tomlkit.dumps(document)
    if "\r\n" in earlier_text:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    try:
        tomllib.loads(text)
    except ValueError as error:
        raise AdvisorError(f"{path} is laid out in a way that we cannot edit, so it was left alone") from error
    return text


def _spelling(table: Table, name: str) -> str:
    """The config accepts its keys in any case and with dashes, so an edit must use the spelling that is there."""
    return next((key for key in table if key.lower().replace("-", "_") == name), name)


def _get(document: Table, key: Key) -> Any:
    if key.section is None:
        return document.get(key.name)
    section = document.get(_spelling(document, key.section))
    if not isinstance(section, dict):
        return None
    value = section.get(_spelling(section, key.name))
    return value.unwrap() if isinstance(value, tomlkit.items.Item) else value


def _set(path: Path, document: Table, key: Key) -> None:
    table = document
    name = key.name
    if key.section is not None:
        section = _spelling(document, key.section)
        if section not in document:
            document[section] = tomlkit.table()
        table = document[section]
        if not isinstance(table, dict):
            raise AdvisorError(f"`{section}` in {path} is not a table, so the file was left alone")
        name = _spelling(table, name)
    if key.new is None:
        del table[name]
    elif isinstance(table, tomlkit.items.Table) and name not in table:
        _add_after_the_last_key(table, name, key.new)
    else:
        table[name] = key.new


def _add_after_the_last_key(table: tomlkit.items.Table, name: str, value: object) -> None:
    """The comments at the end of a table are usually about the next one, so the new key goes before them."""
    body = table.value.body
    ending = []
    while body and isinstance(body[-1][1], tomlkit.items.Comment | tomlkit.items.Whitespace):
        ending.append(body.pop())
    table[name] = value
    body.extend(reversed(ending))
