"""The copy of the mod in Claude Code's skills folder, which the client loads with no change to its settings."""

import shutil
from pathlib import Path

from msgspec import Struct, json

from advisor import locations, storage
from advisor.errors import AdvisorError

_SHIPPED = Path(__file__).parent.with_name("mod")
_RECORD = "installation.json"


class Installation(Struct, frozen=True):
    program: list[str]
    format: int = 1
    scope: str = "user"  # of the `install` that made it; the plugin itself serves every project
    asks_when_cold: bool = False


def folder() -> Path:
    return locations.claude_root() / "skills" / locations.APP


def installed() -> Installation | None:
    return storage.load(folder() / _RECORD, Installation)


def is_present() -> bool:
    """Even where the record is damaged, or the copying was cut short."""
    return (folder() / _RECORD).exists()


def is_current() -> bool:
    try:
        return all((folder() / name).read_bytes() == data for name, data in _shipped().items())
    except OSError:
        return False


def install(installation: Installation) -> None:
    if not is_present() and any(folder().glob("*")):
        raise AdvisorError(f"{folder()} holds something that we did not put there, so it was left alone")
    storage.write(folder() / _RECORD, json.encode(installation))
    shipped = _shipped()
    for name, data in shipped.items():
        storage.write(folder() / name, data)
    for path in (folder() / "hooks").iterdir():
        if path.relative_to(folder()) not in shipped:
            path.unlink()


def uninstall() -> None:
    """A running copy sees that its record has gone, and stops."""
    target = folder().resolve()
    if folder().is_symlink():
        folder().unlink()
    shutil.rmtree(target)


def _shipped() -> dict[Path, bytes]:
    paths = [_SHIPPED / ".claude-plugin/plugin.json", *sorted((_SHIPPED / "hooks").iterdir())]
    return {path.relative_to(_SHIPPED): path.read_bytes() for path in paths}
