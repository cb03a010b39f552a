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
    """The path of Git Bash on Windows. The `bash` on PATH is not used, because it is often the launcher of WSL."""
    git_folders: list[Path] = []
    git = locations.program("git")
    if git:
        git_folders += Path(git).parents[1:3]
    git_folders.append(Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git"))

    candidates = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", "")]
    candidates += [str(folder / "bin/bash.exe") for folder in git_folders]
    for candidate in candidates:
        if os.path.isfile(candidate):
            return candidate
    return None


def run(command: str, data: bytes) -> int:
    """Runs the user's own status line command with `data` as its input, and returns its exit status."""
    import subprocess  # Importing subprocess here keeps the hooks that never run a command quick to start.

    if command == WRAPPED_ARGUMENT:
        command = os.environ[WRAPPED_VARIABLE]
    if is_powershell():
        powershell = locations.program("pwsh") or locations.program("powershell")
        if powershell is None:
            raise FileNotFoundError("neither Git Bash nor PowerShell was found")
        start = [powershell, "-NoProfile", "-NonInteractive", "-Command"]
    elif sys.platform == "win32":
        start = [git_bash() or "/bin/sh", "-c"]
    else:
        start = ["/bin/sh", "-c"]
    return subprocess.run([*start, command], input=data).returncode
