"""When to interrupt the user: once for each alarm, and once more, quietly, if the cache then went cold."""

from collections.abc import Container, Iterable, Iterator

from msgspec import Struct

from advisor import locations, storage, words
from advisor.advice.advice import Advice

_REMEMBERED = 500


class Alert(Struct, frozen=True):
    title: str
    body: str
    urgent: bool = False  # there is still time to act
    key: str = ""

    def claim(self) -> bool:
        """True for only the first of several advisors to ask."""
        try:
            return storage.claim(locations.state_file("notified", self.key).with_suffix(""))
        except OSError:  # two notifications are better than none
            return True


class Alerts:
    def __init__(self) -> None:
        self._sounded: dict[str, None] = {}
        self._expiring: dict[str, float | None] = {}  # by session, the expiry that an alarm was about

    def due(self, sessions: Iterable[Advice], kept_warm: Container[str] = ()) -> Iterator[Alert]:
        """An alarm whose remedy is a ping is not sounded for a session that will get one."""
        for advice in sessions:
            session, cache = advice.session, advice.inputs.cache
            name = words.one_line(session.name, 40)
            if session.has_exited:
                continue
            for alarm in advice.alarms:
                if alarm.once_for not in self._sounded and not (alarm.command and session.id in kept_warm):
                    self._sounded = dict.fromkeys([*self._sounded, alarm.once_for][-_REMEMBERED:])
                    yield Alert(f"{alarm.title}: {name}", alarm.message, urgent=True, key=alarm.once_for)
            if cache.state == "expiring" and advice.alarms:
                self._expiring[session.id] = cache.expires_at
            elif cache.lost_history and self._expiring.pop(session.id, 0) == cache.expires_at:
                yield Alert(f"Cache went cold: {name}", advice.recommendation.reason)
