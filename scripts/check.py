"""Sets up, then runs the plugin's checks, ruff, mypy and the tests: python3 -m scripts.check [PYTEST ARGUMENTS]"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts import environment
from scripts.environment import ROOT

_LINKED = ("rules", "widgets")
_PLATFORMS = ("linux", "darwin", "win32")


def folder_for_mypy(checkout: Path, scratch: Path) -> Path:
    """Where git could make no links, mypy gets a copy of the source with the real folders in their place."""
    if all((checkout / "advisor" / name).is_dir() for name in _LINKED):
        return checkout
    for name in ("advisor", "scripts"):
        shutil.copytree(checkout / name, scratch / name)
    for name in _LINKED:
        (scratch / "advisor" / name).unlink(missing_ok=True)
        shutil.copytree(checkout / name, scratch / "advisor" / name)
    shutil.copy(checkout / "pyproject.toml", scratch)
    return scratch


def _succeeds(command: list[str], folder: Path = ROOT) -> bool:
    return subprocess.run(command, cwd=folder).returncode == 0


def _python_tool_passes(tool: list[str]) -> bool:
    command = [environment.program("python"), "-m", *tool]
    if tool[0] != "mypy":
        return _succeeds(command)
    with tempfile.TemporaryDirectory() as scratch:
        return _succeeds(command, folder_for_mypy(ROOT, Path(scratch)))


def _plugin_passes() -> bool:
    npm = shutil.which("npm")
    if npm is None or shutil.which("node") is None:
        print("Skipped the plugin's lint, type-check and tests: they need Node 18 or later.", flush=True)
        return True
    lock_file = (ROOT / "package-lock.json").read_bytes()
    stamp = ROOT / "node_modules/installed-from"
    if not stamp.exists() or stamp.read_bytes() != lock_file:
        if not _succeeds([npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"]):
            return False
        stamp.write_bytes(lock_file)
    return _succeeds([npm, "test"])


def main() -> None:
    environment.prepare(for_development=True)
    failed = []
    if not _plugin_passes():
        failed.append("npm test")
    tests = ["pytest", "-q", "--numprocesses", "auto", *sys.argv[1:]]
    # Each platform has a cache of its own, or every run would discard the one before.
    types = [["mypy", "--platform", name, "--cache-dir", str(ROOT / ".mypy_cache" / name)] for name in _PLATFORMS]
    for tool in (["ruff", "check"], ["ruff", "format", "--check"], *types, tests):
        if not _python_tool_passes(tool):
            failed.append(" ".join(tool[:3]))
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
