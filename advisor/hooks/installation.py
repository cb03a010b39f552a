"""A change to one settings file: planned, shown, then written with a backup."""

import contextlib
import difflib
import glob
import json
import os
import shutil
import stat
import sys
import sysconfig
import time
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage, words
from advisor.client import settings
from advisor.errors import AdvisorError
from advisor.hooks import entries
from advisor.hooks.entries import Values
from advisor.secrets import mask


class Change(Struct, frozen=True):
    path: Path
    before: Values
    after: Values
    data: bytes | None  # what to write; None removes the file

    @property
    def diff(self) -> str:
        old, new = (_encoded(values).decode().splitlines() for values in (self.before, self.after))
        lines = difflib.unified_diff(old, new, str(self.path), str(self.path), n=2, lineterm="")
        return words.clean(mask("\n".join(lines)))

    def apply(self) -> Path | None:
        """Gives the backup, where there was a file to back up."""
        if settings.read_file(self.path) != self.before:
            raise AdvisorError(f"{self.path} changed meanwhile, so nothing was written. Run the command again.")
        target, backup, mode = self.path.resolve(), None, 0o600
        if target.exists():
            mode = stat.S_IMODE(target.stat().st_mode)
            if not mode & stat.S_IWUSR:
                raise AdvisorError(f"{target} is read-only, so nothing was written")
            backup = self.path.with_name(f"{self.path.name}.{locations.APP}-{time.time_ns() // 1_000_000}.bak")
            storage.write(backup, target.read_bytes())
        if self.data is None:
            target.unlink()
        else:
            storage.write(target, self.data, mode)
        return backup


def program() -> list[str]:
    """How to start us from any folder. Links are not resolved: pipx and uv keep the link and replace its target."""
    own = shutil.which(locations.APP, path=sysconfig.get_path("scripts"))
    started = sys.argv[0] if Path(sys.argv[0]).stem == locations.APP else None
    for candidate in (started and shutil.which(started), own):
        if candidate:
            return [Path(os.path.abspath(candidate)).as_posix()]
    # -P keeps a project's own `advisor` folder from shadowing ours.
    return [Path(sys.executable).as_posix(), "-P", "-m", "advisor"]


def plan_install(path: Path, status_line: bool, inherit: bool) -> Change:
    before = settings.read_file(path)
    try:
        after = entries.with_hooks(before, program())
        if status_line or entries.parse(before.get("statusLine"), "statusline"):
            after = entries.with_status_line(after, program(), inherit)
    except AdvisorError as error:
        raise AdvisorError(f"{path} was left alone: {error}") from error
    return Change(path, before, after, _encoded(after))


def plan_uninstall(path: Path) -> Change:
    """Where nothing else has changed since `install`, the file gets its old bytes back."""
    before = settings.read_file(path)
    after = entries.without_ours(before)
    if after == before:
        return Change(path, before, after, _encoded(after))
    for backup in sorted(path.parent.glob(f"{glob.escape(path.name)}.{locations.APP}-*.bak"), reverse=True):
        with contextlib.suppress(AdvisorError):
            old = settings.read_file(backup)
            if entries.without_ours(old) == old and entries.without_ours(entries.with_hooks(old, program())) == after:
                return Change(path, before, old, backup.read_bytes())
    return Change(path, before, after, _encoded(after) if after or path.is_symlink() else None)


def _encoded(values: Values) -> bytes:
    return (json.dumps(values, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")
