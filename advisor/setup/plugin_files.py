"""The copy of the plugin in Claude Code's skills folder, which the client loads with no change to its settings."""

import shutil
from pathlib import Path

from msgspec import Struct, json

from advisor import locations
from advisor.errors import AdvisorError
from advisor.store import files

_SHIPPED = Path(__file__).parent.with_name("plugin")
_RECORD = "installation.json"


class Installation(Struct, frozen=True):
    program: list[str]
    format: int = 1
    scope: str = "user"  # of the `install` that made it; the plugin itself serves every project
    asks_when_cold: bool = False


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
    try:
        return all((folder(root) / name).read_bytes() == data for name, data in _shipped().items())
    except OSError:
        return False


def install(root: Path, installation: Installation) -> None:
    if not is_present(root) and any(folder(root).glob("*")):
        raise AdvisorError(f"{folder(root)} holds something that we did not put there, so it was left alone")
    files.write(folder(root) / _RECORD, json.encode(installation))
    shipped = _shipped()
    for name, data in shipped.items():
        files.write(folder(root) / name, data)
    for path in (folder(root) / "hooks").iterdir():
        if path.relative_to(folder(root)) not in shipped:
            path.unlink()


def uninstall(root: Path) -> None:
    """A running copy sees that its record has gone, and stops."""
    target = folder(root).resolve()
    if folder(root).is_symlink():
        folder(root).unlink()
    shutil.rmtree(target)


def _shipped() -> dict[Path, bytes]:
    paths = [_SHIPPED / ".claude-plugin/plugin.json", *sorted((_SHIPPED / "hooks").iterdir())]
    return {path.relative_to(_SHIPPED): path.read_bytes() for path in paths}
