"""What the advisor has saved in the last week, worked out now and then on a thread of its own."""

import contextlib
import threading
from collections.abc import Callable

from advisor.config import Setup
from advisor.errors import AdvisorError

_RENEW_SECONDS = 120  # The account reads every transcript that has grown, so it is not renewed at each request.


class WeekSaving:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.usd: float | None = None  # It is None until it is known, and if the advisor has done nothing.
        self._on_change = on_change
        self._renewed_at: float | None = None
        self._thread: threading.Thread | None = None

    def renew_if_due(self, setup: Setup, now: float) -> None:
        is_fresh = self._renewed_at is not None and abs(now - self._renewed_at) < _RENEW_SECONDS
        if is_fresh or (self._thread and self._thread.is_alive()):
            return
        self._renewed_at = now
        self._thread = threading.Thread(target=self._renew, args=(setup, now), name="week", daemon=True)
        self._thread.start()

    def _renew(self, setup: Setup, now: float) -> None:
        from advisor.history.account import account  # It loads the library of past sessions, which is slow.

        usd = None
        with contextlib.suppress(AdvisorError, OSError):  # The headline then gives no figure. The Saved page says why.
            usd = account.week_usd(setup, now)
        self.usd = usd
        self._on_change()
