"""Plans and writes the edits of `tune --apply` to Claude Code's settings and to our config, and takes them back."""

import contextlib
import json
import tomllib
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from msgspec import Struct

from advisor import locations, storage, words
from advisor.claude import settings
from advisor.errors import AdvisorError, describe
from advisor.history.tune.setups import Changes
from advisor.setup import backups, settings_change

Table = MutableMapping[str, Any]


class Key(Struct, frozen=True):
    """One setting that was changed."""

    section: str | None  # The config's section, or None for a key of Claude Code's settings.
    name: str
    new: Any
    old: Any = None  # None means that the key was absent.


class Edit(Struct, frozen=True):
    """A change to one file. A text of None stands for no file."""

    file: str
    before: str | None
    after: str | None
    keys: list[Key]
    is_config: bool

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def diff(self) -> str:
        if self.is_config:
            return settings_change.diff(self.path, (self.before or "").splitlines(), (self.after or "").splitlines())
        return settings_change.Change(self.path, _settings_in(self.before), _settings_in(self.after), None).diff


class Applied(Struct, frozen=True):
    name: str
    edits: list[Edit]


def plan(root: Path, changes: Changes) -> list[Edit]:
    """The edits that put the changes in force. There are none for a file that already has them."""
    in_settings = []
    if changes.window:
        in_settings.append(Key(None, "autoCompactWindow", changes.window))
    if changes.ttl:
        in_settings.append(Key(None, "promptCacheTtl", words.tier(changes.ttl)))
    in_config = []
    if changes.keeps_warm:
        in_config.append(Key("away", "automatic", True))
    if changes.trims:
        in_config.append(Key("trim", "automatic", changes.trims))

    edits = [
        _edit(root / "settings.json", in_settings, is_config=False),
        _edit(locations.config_file().absolute(), in_config, is_config=True),
    ]
    return [edit for edit in edits if edit]


def plan_undo(applied: Applied) -> list[Edit]:
    """A file that is as we left it gets its old text back. In any other, only the keys that are still ours do."""
    edits = []
    for edit in applied.edits:
        text = _text_of(edit.path)
        is_linked = edit.path.is_symlink()
        if text == edit.after and not (is_linked and edit.before is None):
            edits.append(Edit(edit.file, text, edit.before, [], edit.is_config))
            continue
        document = _parse(edit.path, text, edit.is_config)
        still_ours = [key for key in edit.keys if _get(document, key) == key.new]
        reverted = _edit(edit.path, [Key(key.section, key.name, key.old) for key in still_ours], edit.is_config)
        if reverted:
            edits.append(reverted)
    return edits


def apply(root: Path, applied: Applied) -> list[Path]:
    """Writes the edits, and returns the backups. The record for an undo is written first, so none can be missing."""
    _require_ready(applied.edits)
    earlier = history(root)
    try:
        _save_history(root, [*earlier, applied])
    except OSError as error:
        raise AdvisorError(f"Cannot keep a record for --undo, so nothing was written: {describe(error)}") from error
    try:
        return _write_all(applied.edits)
    except (AdvisorError, OSError):
        if all(_text_of(edit.path) == edit.before for edit in applied.edits):
            with contextlib.suppress(OSError):  # An undo of a change that was never made does no harm.
                _save_history(root, earlier)
        raise


def undo(root: Path, edits: list[Edit]) -> list[Path]:
    """Writes the edits that take back the latest change, and returns the backups."""
    _require_ready(edits)
    made = _write_all(edits)
    _save_history(root, history(root)[:-1])
    return made


def history(root: Path) -> list[Applied]:
    """The changes that can be undone, oldest first."""
    return storage.load(_history_file(root), list[Applied]) or []


def _history_file(root: Path) -> Path:
    return backups.tuning_file(root / "settings.json")


def _save_history(root: Path, applied: list[Applied]) -> None:
    if applied:
        storage.write(_history_file(root), msgspec.json.encode(applied))
    else:
        _history_file(root).unlink(missing_ok=True)


def _require_ready(edits: list[Edit]) -> None:
    for edit in edits:
        if _text_of(edit.path) != edit.before:
            raise AdvisorError(f"{edit.path} changed meanwhile, so nothing was written. Run the command again.")
        settings_change.require_writable(edit.path)


def _write_all(edits: list[Edit]) -> list[Path]:
    """Writes both files or neither, because half of a set-up can be worse than none of it."""
    made = []
    for index, edit in enumerate(edits):
        try:
            backup = settings_change.write_with_backup(edit.path, None if edit.after is None else edit.after.encode())
        except (AdvisorError, OSError) as error:
            _put_back(edits[:index], error)
            if isinstance(error, AdvisorError):
                raise
            raise AdvisorError(f"Cannot write {edit.path}, so nothing was changed: {error.strerror}") from error
        if backup:
            made.append(backup)
    return made


def _put_back(written: list[Edit], cause: Exception) -> None:
    for edit in written:
        try:
            if edit.before is None:
                edit.path.resolve().unlink()
            elif edit.after is None:
                storage.write(edit.path, edit.before.encode())
            else:
                storage.rewrite(edit.path, edit.before.encode())
        except OSError as error:
            mend = "Mend that, and run `session-advisor tune --undo`."
            raise AdvisorError(f"Only {edit.path} was changed ({describe(cause)}). {mend}") from error


def _edit(path: Path, wanted: list[Key], is_config: bool) -> Edit | None:
    if not wanted:
        return None
    before = _text_of(path)
    document = _parse(path, before, is_config)
    keys = [Key(key.section, key.name, key.new, _get(document, key)) for key in wanted]
    keys = [key for key in keys if key.old != key.new]
    if not keys:
        return None
    for key in keys:
        _set(path, document, key)
    if not is_config:
        return Edit(str(path), before, settings_change.encode(dict(document)).decode(), keys, is_config)

    after = tomlkit.dumps(document)
    try:
        tomllib.loads(after)
    except ValueError as error:
        raise AdvisorError(f"{path} is laid out in a way that we cannot edit, so it was left alone") from error
    return Edit(str(path), before, after, keys, is_config)


def _text_of(path: Path) -> str | None:
    """The file's exact text, with its own line endings and any byte order mark."""
    try:
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeError as error:
        raise AdvisorError(f"{path} is not saved as UTF-8") from error


def _parse(path: Path, text: str | None, is_config: bool) -> Table:
    if not is_config:
        return settings.read_file(path)
    try:
        return tomlkit.parse((text or "").removeprefix("\ufeff"))
    except (tomlkit.exceptions.TOMLKitError, RecursionError) as error:
        raise AdvisorError(f"{path} is not valid TOML, so it was left alone: {error}") from error


def _settings_in(text: str | None) -> dict[str, Any]:
    values: dict[str, Any] = json.loads((text or "").removeprefix("\ufeff").strip() or "{}")
    return values


def _spelling(table: Table, name: str) -> str:
    """The config accepts its keys in any case, so an edit must use the spelling that is there."""
    return next((key for key in table if key.lower() == name), name)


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
