"""When to interrupt the user: once for each alarm or pause, and once more, quietly, if the cache then went cold."""

from collections import deque
from collections.abc import Iterator, Sequence

from msgspec import Struct

from advisor import words
from advisor.advice.advice import Advice
from advisor.live import session_names
from advisor.rules import cache_expiring, repeated_call
from advisor.store import records

_REMEMBERED = 500


class Alert(Struct, frozen=True):
    title: str
    body: str
    urgent: bool = False  # An alert is urgent while the user still has time to act.
    key: str = ""

    def claim(self) -> bool:
        """Returns True in only one of several running apps, so that the user is notified once."""
        try:
            return records.NOTIFIED.claim(self.key)
        except OSError:  # If the claim cannot be stored, a duplicate notification is better than none.
            return True


class Alerts:
    def __init__(self) -> None:
        self._sounded: deque[str] = deque(maxlen=_REMEMBERED)
        # This maps a session's id to the cache expiry that the user was warned about.
        self._expiring: dict[str, float | None] = {}

    def due(self, sessions: Sequence[Advice]) -> Iterator[Alert]:
        names = session_names.of(sessions)
        for advice in sessions:
            session = advice.session
            cache = advice.inputs.cache
            name = words.one_line(names[session.id], 40)
            if session.has_exited:
                continue
            for alert in _urgent_alerts(advice, name):
                if alert.key not in self._sounded:
                    self._sounded.append(alert.key)
                    yield alert
            if any(alarm.rule == cache_expiring.NAME for alarm in advice.alarms):
                self._expiring[session.id] = cache.expires_at
            elif advice.recommendation.is_quiet:
                self._expiring.pop(session.id, None)
            elif cache.lost_history and self._expiring.pop(session.id, 0) == cache.expires_at:
                yield Alert(f"Cache went cold: {name}", advice.recommendation.reason)


def _urgent_alerts(advice: Advice, name: str) -> list[Alert]:
    pause = advice.pause
    alerts = []
    if pause:
        alerts.append(Alert(f"Paused, {pause.title}: {name}", pause.text, urgent=True, key=f"pause-{pause.id}"))
    for alarm in advice.alarms:
        is_told_by_the_pause = pause is not None and pause.cause == "loop" and alarm.rule == repeated_call.NAME
        if not is_told_by_the_pause:
            alerts.append(Alert(f"{alarm.title}: {name}", alarm.message, urgent=True, key=alarm.once_for))
    return alerts
