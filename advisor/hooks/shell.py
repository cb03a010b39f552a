"""The shell that Claude Code gives a hook or a status line."""

import subprocess
import sys

from advisor import locations


def run(command: str, data: bytes) -> int:
    """The command comes from the user's own settings."""
    bash = locations.program("bash") if sys.platform == "win32" else None
    return subprocess.run([bash, "-c", command] if bash else command, shell=not bash, input=data).returncode
