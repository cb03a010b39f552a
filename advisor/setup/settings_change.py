"""Plans a change to one settings file, shows it as a diff, and writes it after making a backup."""

import difflib
import json
import os
import re
import shutil
import stat
import sys
import sysconfig
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage, words
from advisor.claude import settings
from advisor.errors import AdvisorError, describe
from advisor.secrets import mask
from advisor.setup import backups, command_line, settings_entries
from advisor.setup.settings_entries import Values

# One hook handler in indented JSON.
_HANDLER = re.compile(r'\{\n *"type": "command",\n(?: *"\w+": .*[^{\[\n]\n)+? *\}')


class Change(Struct, frozen=True):
    path: Path
    before: Values
    after: Values
    data: bytes | None  # These are the settings file's new bytes. None removes the file.

    @property
    def diff(self) -> str:
        return diff(self.path, _lines_to_show(self.before), _lines_to_show(self.after))

    def apply(self) -> Path | None:
        """Returns the backup, if there was a file to back up."""
        if settings.read_file(self.path) != self.before:
            raise AdvisorError(f"{self.path} changed meanwhile, so nothing was written. Run the command again.")
        return write_with_backup(self.path, self.data)


def require_writable(path: Path) -> None:
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise AdvisorError(f"{path.resolve()} is read-only, so nothing was written")


def write_with_backup(path: Path, data: bytes | None) -> Path | None:
    """Gives one of the user's files new bytes, or removes it for None. Returns the backup, if there was a file."""
    if not path.exists():
        storage.write(path.resolve(), data or b"")
        return None
    require_writable(path)

    try:
        backup = backups.save(path)
    except OSError as error:
        raise AdvisorError(f"Cannot keep a backup, so nothing was written: {describe(error)}") from error
    if data is None:
        path.unlink()
    else:
        storage.rewrite(path, data)
    return backup


def diff(path: Path, old: list[str], new: list[str]) -> str:
    """The difference between two versions of a file, made safe to print."""
    lines = difflib.unified_diff(old, new, str(path), str(path), n=2, lineterm="")
    return words.clean(mask("\n".join(lines)))


def program() -> list[str]:
    """The command that starts session-advisor. Links are not resolved, because pipx and uv replace a link's target."""
    script = None
    if Path(sys.argv[0]).stem == locations.APP:
        script = shutil.which(sys.argv[0])
    if script is None:
        script = shutil.which(locations.APP, path=sysconfig.get_path("scripts"))
    if script is None:
        return [Path(sys.executable).as_posix(), *command_line.AS_MODULE]
    return [Path(os.path.abspath(script)).as_posix()]


def prepare_install(path: Path, status_line: bool, inherit: bool, fallback: str | None = None) -> Change:
    """A status line of ours that is already there is updated, even if `status_line` is false."""
    before = settings.read_file(path)
    try:
        after = settings_entries.with_hooks(before, program())
        if status_line or settings_entries.parse(before.get("statusLine"), "statusline"):
            after = settings_entries.with_status_line(after, program(), inherit, fallback)
    except AdvisorError as error:
        raise AdvisorError(f"{path} was left alone: {error}") from error
    return Change(path, before, after, encode(after))


def prepare_uninstall(path: Path) -> Change:
    """If nothing else has changed since `install`, the file gets its old bytes back."""
    before = settings.read_file(path)
    after = settings_entries.without_ours(before)
    if after == before:
        return Change(path, before, after, encode(after))

    for backup in backups.newest_first(path):
        if _restores(backup, after):
            return Change(path, before, settings.read_file(backup), backup.read_bytes())

    is_linked = path.is_symlink() or path.stat().st_nlink > 1
    if not after and not is_linked:
        return Change(path, before, after, data=None)
    return Change(path, before, after, encode(after))


def _restores(backup: Path, wanted: Values) -> bool:
    """Whether the backup holds the wanted settings, and nothing of ours."""
    try:
        old = settings.read_file(backup)
        if settings_entries.without_ours(old) != old:
            return False
        # Installing and uninstalling drops empty lists of hooks, so the backup is compared after the same steps.
        return settings_entries.without_ours(settings_entries.with_hooks(old, program())) == wanted
    except AdvisorError:
        return False


def _lines_to_show(values: Values) -> list[str]:
    """The settings as lines for a diff. Each hook handler is folded onto one line, to keep the diff short."""
    text = encode(values).decode().rstrip()
    folded = _HANDLER.sub(lambda handler: re.sub(r"\n *", " ", handler[0]), text)
    return folded.split("\n")


def encode(values: Values) -> bytes:
    text = json.dumps(values, indent=2, ensure_ascii=False) + "\n"
    return text.encode("utf-8", "backslashreplace")
