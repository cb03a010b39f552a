"""The error log of the hooks. A hook must not print its errors, because its output can enter the model's context."""

import contextlib
import sys
import time
from pathlib import Path

from advisor import locations, words

_MAX_BYTES = 64 << 10


def file() -> Path:
    return locations.state_folder() / "hooks.log"


def write(command: str, cause: str) -> None:
    line = f"{words.iso(time.time())} {command}: {words.one_line(cause, 500)}"
    # Claude Code shows standard error only in its debug log when the exit status is 0.
    with contextlib.suppress(OSError, ValueError):
        print(line, file=sys.stderr)
    with contextlib.suppress(OSError):
        path = file()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
        is_full = path.stat().st_size > _MAX_BYTES
        with path.open("w" if is_full else "a", encoding="utf-8") as log:
            log.write(line + "\n")


def latest() -> str | None:
    try:
        lines = file().read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        return None
    if not lines:
        return None
    return lines[-1]
