"""The copy of the plugin in Claude Code's skills folder, which the client loads with no change to its settings."""

import contextlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from advisor import locations
from advisor.errors import AdvisorError
from advisor.store import files

_SHIPPED = Path(__file__).parent.with_name("plugin")
_RECORD = "installation.json"
# A record from before release 1.3.0 does not list its files. These are the modules that those releases had.
_EARLY_MODULES = """
    advise answers automatic-trim client compactions connection link mailbox memory orders ping program protocol
    register resets session-state status stub-guard trim-edits typed-prompt
"""


class Installation(Struct, frozen=True):
    program: list[str]
    format: int = 1
    scope: str = "user"  # of the `install` that made it; the plugin itself serves every project
    asks_when_cold: bool = False
    files: tuple[str, ...] = ()  # What was copied. The folder may hold the user's own files too.


def folder(root: Path) -> Path:
    return root / "skills" / locations.APP


def installed(root: Path) -> Installation | None:
    return files.load(folder(root) / _RECORD, Installation)


def is_present(root: Path) -> bool:
    """Even where the record is damaged, or the copying was cut short."""
    return (folder(root) / _RECORD).exists()


def copied_at(root: Path) -> float | None:
    try:
        return (folder(root) / _RECORD).stat().st_mtime
    except OSError:
        return None


def is_current(root: Path) -> bool:
    return all(_holds(folder(root) / name, data) for name, data in _shipped().items())


def require_room(root: Path) -> None:
    """Raises AdvisorError if the folder holds somebody else's skill or plugin."""
    if not is_present(root) and any((folder(root) / name).exists() for name in ("SKILL.md", *_shipped())):
        raise AdvisorError(f"{folder(root)} holds something that we did not put there, so it was left alone")


def install(root: Path, installation: Installation) -> bool:
    """Returns whether anything changed. An unchanged file is not written, since each write makes clients reload."""
    require_room(root)
    shipped = _shipped()
    retired = _our_files(root, but=set(shipped)) if is_present(root) else []
    outdated = {name: data for name, data in shipped.items() if not _holds(folder(root) / name, data)}
    record = msgspec.json.encode(replace(installation, files=tuple(shipped)))
    if not outdated and _holds(folder(root) / _RECORD, record):
        return False
    # The record comes first, so that a copy which is cut short is still known to be ours.
    files.write(folder(root) / _RECORD, record)
    for name, data in outdated.items():
        files.write(folder(root) / name, data, durable=False)
    for path in retired:
        path.unlink()
    return True


def uninstall(root: Path) -> None:
    """Removes only what was copied, and the folders that this empties. A running copy sees that, and stops."""
    ours = _our_files(root, but=set())
    for path in [*ours, folder(root) / _RECORD]:
        path.unlink()
    emptied = {parent for path in ours for parent in path.parents if parent.is_relative_to(folder(root))}
    for each in sorted(emptied | {folder(root), folder(root).parent}, reverse=True):
        # A link is the user's own, and so is a folder that still holds something.
        if not each.is_symlink() and not any(each.iterdir()):
            with contextlib.suppress(OSError):
                each.rmdir()


def _our_files(root: Path, but: set[str]) -> list[Path]:
    record = installed(root)
    if record and record.files:
        names = {name for name in record.files if ".." not in name and not Path(name).anchor}
    else:
        names = {*_shipped(), *(f"hooks/{module}.ts" for module in _EARLY_MODULES.split())}
    return [folder(root) / name for name in sorted(names - but) if (folder(root) / name).is_file()]


def _holds(path: Path, data: bytes) -> bool:
    try:
        return path.read_bytes() == data
    except OSError:
        return False


def _shipped() -> dict[str, bytes]:
    paths = [_SHIPPED / ".claude-plugin/plugin.json", *sorted((_SHIPPED / "hooks").rglob("*.*"))]
    return {path.relative_to(_SHIPPED).as_posix(): path.read_bytes() for path in paths}
