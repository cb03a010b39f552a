"""The checkout's own virtual environment. Nothing is installed yet, so this module uses only the standard library."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_FOLDER = ROOT / ".venv"
_PROGRAMS = _FOLDER / ("Scripts" if os.name == "nt" else "bin")


def program(name: str) -> str:
    return str(_PROGRAMS / name)


def prepare(for_development: bool) -> None:
    """Installs the project into .venv, unless its dependencies are the same as last time."""
    if sys.version_info < (3, 11):  # noqa: UP036 - the user's first Python may be older
        raise SystemExit("session-advisor needs Python 3.11 or later.")
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp_name = f"installed-{hashlib.sha256(recipe).hexdigest()[:16]}"
    project = "."
    if for_development:
        stamp_name += "-dev"
        project = ".[dev]"
    stamp = _FOLDER / stamp_name
    if stamp.exists():
        return
    print(f"Installing into {_FOLDER} ...", file=sys.stderr)
    venv.create(_FOLDER, with_pip=True, symlinks=os.name != "nt")
    install = [program("python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    wanted = ["--constraint", "constraints.txt", "--editable", project]
    if subprocess.run([*install, *wanted], cwd=ROOT).returncode:
        raise SystemExit("The installation failed; pip's message is above.")
    stamp.touch()
