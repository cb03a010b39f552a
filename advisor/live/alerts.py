"""When to interrupt the user: once as a cache worth saving nears expiry, and once when it has gone cold."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from advisor import locations, storage, words
from advisor.advice.view import View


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
        self._warned: dict[str, float] = {}  # by session, the expiry that we warned of

    def due(self, views: Sequence[View], now: float) -> Iterator[Alert]:
        for view in views:
            cache, findings = view.advice.position.cache, {each.rule: each.message for each in view.advice.findings}
            expiry, name = cache.expires_at, words.one_line(view.name, 40)
            if expiry is None:
                continue
            if cache.state == "expiring" and now < expiry and "cache-expiring" in findings:
                if self._warned.get(view.id) != expiry:
                    self._warned[view.id] = expiry
                    title = f"Cache expires in {words.countdown(expiry - now)}: {name}"
                    yield Alert(title, findings["cache-expiring"], urgent=True, key=f"{view.id}-{expiry:.0f}")
            elif view.id in self._warned and "cold-compact" in findings and self._warned.pop(view.id) == expiry:
                yield Alert(name, findings["cold-compact"])
