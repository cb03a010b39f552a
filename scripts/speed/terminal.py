"""A program in a pseudo-terminal large enough for the chart, watched as a user would watch it."""

import contextlib
import os
import re
import select
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

_ROWS_AND_COLUMNS = (40, 120)
_CODES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07]*\x07")


class Terminal:
    def __init__(self, screen: int, pid: int) -> None:
        self._screen = screen
        self.process = psutil.Process(pid)

    @property
    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def press(self, keys: bytes) -> None:
        os.write(self._screen, keys)

    def await_text(self, pattern: str, patience: float = 120) -> None:
        deadline = time.monotonic() + patience
        written = b""
        while not re.search(pattern, _CODES.sub(b"", written).decode(errors="replace"), re.DOTALL):
            more = self._read(deadline)
            if not more:
                raise SystemExit(f"The screen never showed {pattern}")
            written = written[-50_000:] + more

    def pass_time(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._read(deadline):
            pass

    def _read(self, deadline: float) -> bytes:
        left = deadline - time.monotonic()
        if left <= 0:
            return b""
        readable, _, _ = select.select([self._screen], [], [], left)
        if not readable:
            return b""
        return os.read(self._screen, 65_536)


@contextlib.contextmanager
def opened(command: list[str], environment: dict[str, str], cwd: Path) -> Iterator[Terminal]:
    if sys.platform == "win32":
        raise SystemExit("The benchmark needs Linux or macOS.")
    import termios  # Windows has no such module.

    screen, device = os.openpty()
    termios.tcsetwinsize(device, _ROWS_AND_COLUMNS)
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=environment, cwd=cwd) as process:
        os.close(device)
        try:
            yield Terminal(screen, process.pid)
        finally:
            process.kill()
            os.close(screen)
