"""A change to one settings file: planned, shown, then written with a backup."""

import contextlib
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
from advisor.client import settings
from advisor.errors import AdvisorError, describe
from advisor.hooks import backups, command_line, entries
from advisor.hooks.entries import Values
from advisor.secrets import mask

_HANDLER = re.compile(r'\{\n *"type": "command",\n(?: *"\w+": .*[^{\[\n]\n)+? *\}')


class Change(Struct, frozen=True):
    path: Path
    before: Values
    after: Values
    data: bytes | None  # what to write; None removes the file

    @property
    def diff(self) -> str:
        old, new = (_shown(values).split("\n") for values in (self.before, self.after))
        lines = difflib.unified_diff(old, new, str(self.path), str(self.path), n=2, lineterm="")
        return words.clean(mask("\n".join(lines)))

    def apply(self) -> Path | None:
        """Gives the backup, where there was a file to back up."""
        if settings.read_file(self.path) != self.before:
            raise AdvisorError(f"{self.path} changed meanwhile, so nothing was written. Run the command again.")
        if not self.path.exists():
            storage.write(self.path.resolve(), self.data or b"")
            return None
        if not self.path.stat().st_mode & stat.S_IWUSR:
            raise AdvisorError(f"{self.path.resolve()} is read-only, so nothing was written")
        try:
            backup = backups.save(self.path)
        except OSError as error:
            raise AdvisorError(f"Cannot keep a backup, so nothing was written: {describe(error)}") from error
        if self.data is None:
            self.path.unlink()
        else:
            storage.rewrite(self.path, self.data)
        return backup


def program() -> list[str]:
    """How to start us from any folder. Links are not resolved: pipx and uv keep the link and replace its target."""
    own = shutil.which(locations.APP, path=sysconfig.get_path("scripts"))
    started = sys.argv[0] if Path(sys.argv[0]).stem == locations.APP else None
    for candidate in (started and shutil.which(started), own):
        if candidate:
            return [Path(os.path.abspath(candidate)).as_posix()]
    return [Path(sys.executable).as_posix(), *command_line.AS_MODULE]


def plan_install(path: Path, status_line: bool, inherit: bool, inherited: str | None = None) -> Change:
    before = settings.read_file(path)
    try:
        after = entries.with_hooks(before, program())
        if status_line or entries.parse(before.get("statusLine"), "statusline"):
            after = entries.with_status_line(after, program(), inherit, inherited)
    except AdvisorError as error:
        raise AdvisorError(f"{path} was left alone: {error}") from error
    return Change(path, before, after, _encoded(after))


def plan_uninstall(path: Path) -> Change:
    """Where nothing else has changed since `install`, the file gets its old bytes back."""
    before = settings.read_file(path)
    after = entries.without_ours(before)
    if after == before:
        return Change(path, before, after, _encoded(after))
    for backup in backups.newest_first(path):
        with contextlib.suppress(AdvisorError):
            old = settings.read_file(backup)
            if entries.without_ours(old) == old and entries.without_ours(entries.with_hooks(old, program())) == after:
                return Change(path, before, old, backup.read_bytes())
    is_linked = path.is_symlink() or path.stat().st_nlink > 1
    return Change(path, before, after, _encoded(after) if after or is_linked else None)


def _shown(values: Values) -> str:
    """With a line for each handler, or ours would fill the screen."""
    return _HANDLER.sub(lambda found: re.sub(r"\n *", " ", found[0]), _encoded(values).decode().rstrip())


def _encoded(values: Values) -> bytes:
    return (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")
