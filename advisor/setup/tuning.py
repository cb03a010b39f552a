"""Sets keys in Claude Code's settings and in our config, and keeps the record from which they are taken back."""

import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from msgspec import Struct

from advisor import locations, words
from advisor.errors import AdvisorError
from advisor.history.tune.setups import Changes
from advisor.setup import backups
from advisor.setup.edit import Plan

Table = MutableMapping[str, Any]


class Key(Struct, frozen=True):
    section: str | None  # The config's section, or None for a key of Claude Code's settings.
    name: str
    new: Any
    old: Any = None  # None means that the key was absent.


class Edit(Struct, frozen=True):
    """What was done to one file. A text of None stands for no file."""

    file: str
    before: str | None
    after: str | None
    keys: list[Key]
    is_config: bool


class Applied(Struct, frozen=True):
    name: str
    edits: list[Edit]
    by_install: bool = False  # Otherwise `tune --apply` made it.


def keys_for(changes: Changes) -> list[Key]:
    keys = []
    if changes.window:
        keys.append(Key(None, "autoCompactWindow", changes.window))
    if changes.ttl:
        keys.append(Key(None, "promptCacheTtl", words.tier(changes.ttl)))
    if changes.keeps_warm:
        keys.append(Key("away", "automatic", True))
    if changes.trims:
        keys.append(Key("trim", "automatic", changes.trims))
    if changes.turn_usd:
        keys.append(Key("brake", "turn_usd", changes.turn_usd))
    return keys


def put_in_force(plan: Plan, root: Path, name: str, keys: list[Key], by_install: bool = False) -> None:
    """Plans to set the keys, and to record it. Keys that have their values already are left out."""
    in_settings = [key for key in keys if key.section is None]
    in_config = [key for key in keys if key.section is not None]
    planned = [
        _edit(plan, root / "settings.json", in_settings, is_config=False),
        _edit(plan, locations.config_file().absolute(), in_config, is_config=True),
    ]
    edits = [edit for edit in planned if edit]
    if edits:
        _set_history(plan, root, [*history(plan, root), Applied(name, edits, by_install)])


def take_back(plan: Plan, root: Path, unwanted: list[Applied]) -> None:
    """A file that is as we left it gets its old text back. In any other, only the keys that are still ours do."""
    for applied in reversed(unwanted):
        for edit in applied.edits:
            path = Path(edit.file)
            document = _parse(plan, path, edit.is_config)
            would_remove_a_link = edit.before is None and path.is_symlink()
            if plan.text(path) == edit.after and not would_remove_a_link:
                plan.set_text(path, edit.before)
            else:
                old_keys = [Key(key.section, key.name, key.old) for key in edit.keys if _get(document, key) == key.new]
                _edit(plan, path, old_keys, edit.is_config)

    remaining = history(plan, root)[::-1]
    for applied in unwanted:
        remaining.remove(applied)
    if unwanted:
        _set_history(plan, root, remaining[::-1])


def history(plan: Plan, root: Path) -> list[Applied]:
    """The changes that can be taken back, oldest first."""
    try:
        return msgspec.json.decode(plan.text(_history_file(root)) or "[]", type=list[Applied])
    except ValueError:
        return []


def is_in_config(plan: Plan, key: Key) -> bool:
    """Whether the config, as planned so far, gives the key any value."""
    return _get(_parse(plan, locations.config_file().absolute(), is_config=True), key) is not None


def _history_file(root: Path) -> Path:
    return backups.tuning_file(root / "settings.json")


def _set_history(plan: Plan, root: Path, applied: list[Applied]) -> None:
    plan.set_note(_history_file(root), msgspec.json.encode(applied).decode() if applied else None)


def _edit(plan: Plan, path: Path, wanted: list[Key], is_config: bool) -> Edit | None:
    if not wanted:
        return None
    document = _parse(plan, path, is_config)
    keys = [Key(key.section, key.name, key.new, _get(document, key)) for key in wanted]
    keys = [key for key in keys if key.old != key.new]
    if not keys:
        return None
    for key in keys:
        _set(path, document, key)

    before = plan.text(path)
    if is_config:
        plan.set_text(path, _as_toml(path, document, before or ""))
    else:
        plan.set_settings(path, dict(document))
    return Edit(str(path), before, plan.text(path), keys, is_config)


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
