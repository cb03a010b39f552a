"""Sets up, then runs ruff, mypy, the mod's checks and the tests: python3 -m scripts.check [PYTEST ARGUMENTS]"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts import environment
from scripts.environment import ROOT

_LINKED = ("rules", "widgets")


def folder_for_mypy(checkout: Path, scratch: Path) -> Path:
    """Where git could make no links, mypy gets a copy with the real folders in their place."""
    if all((checkout / "advisor" / name).is_dir() for name in _LINKED):
        return checkout
    for name in ("advisor", "scripts"):
        shutil.copytree(checkout / name, scratch / name)
    for name in _LINKED:
        (scratch / "advisor" / name).unlink(missing_ok=True)
        shutil.copytree(checkout / name, scratch / "advisor" / name)
    shutil.copy(checkout / "pyproject.toml", scratch)
    return scratch


def _passes(step: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = folder_for_mypy(ROOT, Path(scratch)) if step == ["mypy"] else ROOT
        return subprocess.run([environment.program("python"), "-m", *step], cwd=folder).returncode == 0


def _mod_passes() -> bool:
    npm = shutil.which("npm")
    if npm is None or shutil.which("node") is None:
        print("Skipped the mod's lint, type-check and tests: they need Node 18 or later.", flush=True)
        return True
    lock, stamp = (ROOT / "package-lock.json").read_bytes(), ROOT / "node_modules/installed-from"
    if not stamp.exists() or stamp.read_bytes() != lock:
        if subprocess.run([npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=ROOT).returncode:
            return False
        stamp.write_bytes(lock)
    return subprocess.run([npm, "test"], cwd=ROOT).returncode == 0


if __name__ == "__main__":
    environment.prepare(for_development=True)
    steps = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "-q", *sys.argv[1:]])
    failed = [] if _mod_passes() else ["npm test"]
    failed += [" ".join(step) for step in steps if not _passes(step)]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
