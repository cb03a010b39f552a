"""Plans what `uninstall` takes back, deletes what nothing needs any more, and names what stays."""

import contextlib
import re
import shlex
import sys
from pathlib import Path

import humanize

from advisor import locations
from advisor.claude import settings
from advisor.errors import AdvisorError
from advisor.setup import backups, edit, plugin_files, settings_entries, tuning
from advisor.setup.edit import Plan
from advisor.setup.settings_entries import Values
from advisor.store import records
from advisor.trim import trimmed_files

_CHECKPOINT_NAME = re.compile(r"\.?[0-9a-f]{8}(-with-subagents|-before-reset)?(\.\w+\.tmp)?")


def removes_plugin(root: Path, scope: str) -> bool:
    """The user's scope removes the plugin, and so does the one that added it."""
    if not plugin_files.is_present(root):
        return False
    record = plugin_files.installed(root)
    return scope == "user" or (record is not None and record.scope == scope)


def tuned(root: Path, scope: str) -> list[str]:
    """The names of what `tune` set, if that can go with this scope."""
    return [applied.name for applied in _recorded(Plan(), root, scope) if not applied.by_install]


def plan(root: Path, scope: str, with_tuning: bool) -> Plan:
    """What `install` set always goes. `with_tuning` adds what `tune` set."""
    planned = Plan()
    unwanted = [applied for applied in _recorded(planned, root, scope) if applied.by_install or with_tuning]
    tuning.take_back(planned, root, unwanted)
    for path in settings.files_by_scope(root, Path.cwd())[scope]:
        _remove_entries(planned, path)
    return planned


def delete_what_is_unused(root: Path) -> None:
    """Trimmed text and checkpoints quote transcripts, and once the plugin has gone nothing else would delete them."""
    trimmed_files.delete_unused(root / "projects")
    for path in records.CHECKPOINTS.folder().glob("*"):
        if _CHECKPOINT_NAME.fullmatch(path.name):
            with contextlib.suppress(OSError):  # A running app may be replacing it.
                path.unlink()
    if locations.config_file().parent.name == locations.APP:
        with contextlib.suppress(OSError):  # The folder goes only if it is empty.
            locations.config_file().parent.rmdir()


def what_stays(root: Path) -> list[str]:
    """A paragraph for each thing that is still on disk, with the command that deletes it."""
    found = []
    trimmed = trimmed_files.kept(root / "projects")
    if trimmed:
        size = humanize.naturalsize(sum(path.stat().st_size for path in trimmed))
        folders = sorted({path.parent for path in trimmed})
        text = f"{size} of trimmed text, unmasked, which Claude reads if you resume those sessions."
        found.append(_with_command(text, folders))
    state = locations.state_folder()
    ours = sorted({kind.folder() for kind in records.KINDS if kind.folder_name and kind.folder().exists()})
    ours += [path for path in (records.HOOK_LOG.file("hooks"), records.BUDGET_LOCK.file("budget")) if path.exists()]
    if ours:
        text = "Backups of your settings, and our records. They can hold tokens and prompts, unmasked."
        # A folder that the user chose may hold their own files too.
        found.append(_with_command(text, [state] if state.name == locations.APP else ours))
    if locations.config_file().exists():
        found.append(_with_command("Your config.", [locations.config_file()]))
    return found


def _with_command(text: str, paths: list[Path]) -> str:
    if sys.platform == "win32":
        commands = ["Remove-Item -Recurse -LiteralPath '" + str(path).replace("'", "''") + "'" for path in paths]
    else:
        commands = [f"rm -r {shlex.quote(str(path))}" for path in paths]
    return "\n    ".join([text, *commands])


def _recorded(planned: Plan, root: Path, scope: str) -> list[tuning.Applied]:
    """These keys hold for every project, so another scope takes them back only with the plugin."""
    if scope == "user" or removes_plugin(root, scope):
        return tuning.history(planned, root)
    return []


def _remove_entries(planned: Plan, path: Path) -> None:
    """If nothing else has changed since `install`, the file gets its old bytes back."""
    before = planned.settings(path)
    after = settings_entries.without_ours(before)
    if after == before:
        return
    if not settings_entries.parse(after.get("statusLine"), "statusline"):
        planned.set_note(backups.status_line_file(path), None)

    for backup in backups.newest_first(path):
        if _restores(backup, after):
            planned.set_text(path, edit.read_text(backup))
            return
    is_linked = path.is_symlink() or (path.exists() and path.stat().st_nlink > 1)
    if after or is_linked:
        planned.set_settings(path, after)
    else:
        planned.set_text(path, None)


def _restores(backup: Path, wanted: Values) -> bool:
    """Whether the backup holds the wanted settings, and nothing of ours."""
    try:
        old = settings.read_file(backup)
        return settings_entries.without_ours(old) == old and _without_empty_hooks(old) == _without_empty_hooks(wanted)
    except AdvisorError:
        return False


def _without_empty_hooks(values: Values) -> Values:
    """Installing and uninstalling drops an empty list of hooks, which is no change of the user's."""
    return settings_entries.without_ours(settings_entries.with_hooks(values, [locations.APP]))
