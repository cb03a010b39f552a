"""The shell that Claude Code gives a hook or a status line: sh, or on Windows Git Bash, or else PowerShell."""

import os
import sys
from pathlib import Path

from advisor import locations

# Windows PowerShell drops the double quotes in a program's arguments, so a wrapped command travels in a variable.
WRAPPED_VARIABLE = "SESSION_ADVISOR_STATUS_LINE"
WRAPPED_ARGUMENT = f"env:{WRAPPED_VARIABLE}"


def is_powershell() -> bool:
    return sys.platform == "win32" and git_bash() is None


def git_bash() -> str | None:
    """Not the `bash` on PATH, which is often the launcher of WSL."""
    git = locations.program("git")
    homes = [*(Path(git).parents[1:3] if git else ()), Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git")]
    places = (os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *(str(home / "bin/bash.exe") for home in homes))
    return next(filter(os.path.isfile, places), None)


def run(command: str, data: bytes) -> int:
    """The command comes from the user's own settings."""
    import subprocess  # the status line that needs this is the only hook that pays for it

    if command == WRAPPED_ARGUMENT:
        command = os.environ[WRAPPED_VARIABLE]
    if is_powershell():
        powershell = locations.program("pwsh") or locations.program("powershell")
        if powershell is None:
            raise FileNotFoundError("neither Git Bash nor PowerShell was found")
        start = [powershell, "-NoProfile", "-NonInteractive", "-Command"]
    else:
        start = [(git_bash() if sys.platform == "win32" else None) or "/bin/sh", "-c"]
    return subprocess.run([*start, command], input=data).returncode
