"""The error log of the hooks. A hook must not print its errors, because its output can enter the model's context."""

import contextlib
import sys
import time
from pathlib import Path

from advisor import words
from advisor.store import files, records

_MAX_BYTES = 64 << 10


def file() -> Path:
    return records.HOOK_LOG.file("hooks")


def write(command: str, cause: str) -> None:
    line = f"{words.iso(time.time())} {command}: {words.problem(cause)}"
    # Claude Code shows standard error only in its debug log when the exit status is 0.
    with contextlib.suppress(OSError, ValueError):
        print(line, file=sys.stderr)
    with contextlib.suppress(OSError):
        files.append(file(), line.encode(), _MAX_BYTES)


def latest() -> str | None:
    try:
        lines = file().read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return None
    if not lines:
        return None
    return lines[-1]
