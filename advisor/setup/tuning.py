"""Puts a set-up in force, and keeps the record from which `tune --undo` and `uninstall` take it back."""

from pathlib import Path

import msgspec
from msgspec import Struct

from advisor import locations, words
from advisor.history.tune.setups import Changes
from advisor.setup import backups, keys
from advisor.setup.edit import Plan
from advisor.setup.keys import Key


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
    wanted = []
    if changes.window:
        wanted.append(Key(None, "autoCompactWindow", changes.window))
    if changes.ttl:
        wanted.append(Key(None, "promptCacheTtl", words.tier(changes.ttl)))
    if changes.keeps_warm:
        wanted.append(Key("away", "automatic", True))
    if changes.trims:
        wanted.append(Key("trim", "automatic", changes.trims))
    if changes.turn_usd:
        wanted.append(Key("brake", "turn_usd", changes.turn_usd))
    return wanted


def put_in_force(plan: Plan, root: Path, name: str, wanted: list[Key], by_install: bool = False) -> None:
    """Plans to set the keys, and to record it. Keys that have their values already are left out."""
    in_settings = [key for key in wanted if key.section is None]
    in_config = [key for key in wanted if key.section is not None]
    edits = []
    for path, in_file in ((root / "settings.json", in_settings), (locations.config_file(), in_config)):
        if in_file:
            before = plan.text(path)
            changed = keys.change(plan, path, in_file)
            if changed:
                edits.append(Edit(str(path), before, plan.text(path), changed, is_config=in_file is in_config))
    if edits:
        _set_history(plan, root, [*history(plan, root), Applied(name, edits, by_install)])


def take_back(plan: Plan, root: Path, unwanted: list[Applied]) -> None:
    """A file that is as we left it gets its old text back. In any other, only the keys that are still ours do."""
    for applied in reversed(unwanted):
        for edit in applied.edits:
            path = Path(edit.file)
            still_ours = [key for key in edit.keys if keys.value_of(plan, path, key) == key.new]
            would_remove_a_link = edit.before is None and path.is_symlink()
            if plan.text(path) == edit.after and not would_remove_a_link:
                plan.set_text(path, edit.before)
            else:
                keys.change(plan, path, [Key(key.section, key.name, key.old) for key in still_ours])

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


def _history_file(root: Path) -> Path:
    return backups.tuning_file(root / "settings.json")


def _set_history(plan: Plan, root: Path, applied: list[Applied]) -> None:
    plan.set_note(_history_file(root), msgspec.json.encode(applied).decode() if applied else None)
