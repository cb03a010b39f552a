"""The app's dealings with the plugin: what it has done in a session, and the orders that the app gives it."""

import time

from msgspec import Struct

from advisor import locations
from advisor.acting import absence, keeping_warm, orders, outcomes
from advisor.acting.absence import Keeping
from advisor.acting.outcomes import Outcome
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.live.watched_session import stamps
from advisor.moves.move import Move
from advisor.moves.receipts import Receipt

_NEWS_SECONDS = 600
_REREAD_SECONDS = 10  # an answer may have been half written when its folder changed


class PluginState(Struct, frozen=True):
    is_connected: bool = False
    keeping: Keeping | None = None  # while that goes on
    news: str = ""  # how the last absence ended
    outcomes: tuple[Outcome, ...] = ()  # newest first, less the pings that have a receipt
    ping_receipts: tuple[Receipt, ...] = ()


class PluginLink:
    def __init__(self) -> None:
        self._state = PluginState()
        self._read_for: object = None

    def is_connected(self, advice: Advice) -> bool:
        return orders.is_connected(advice.session.id, time.time())

    def carry_out(self, advice: Advice, move: Move, setup: Setup) -> str:
        """Waits, and gives the outcome in words. Raises AdvisorError with the reason, or OSError."""
        return orders.carry_out(advice, move, setup).text

    def keep_warm(self, advice: Advice, setup: Setup) -> str:
        """As `carry_out`."""
        return keeping_warm.start(advice, setup).text

    def let_go(self, advice: Advice) -> str:
        keeping_warm.stop(advice.session.id)
        return "Stopped keeping warm."

    def state(self, advice: Advice, setup: Setup, now: float) -> PluginState:
        session, is_connected = advice.session, self.is_connected(advice)
        files = stamps([absence.file_for(session.id), locations.state_folder() / "answers"])
        grounds = session.id, is_connected, files, now // _REREAD_SECONDS
        if grounds != self._read_for:
            latest, done = keeping_warm.state(session.id, setup, now), outcomes.of_session(session.id, setup.prices)
            pings = outcomes.pings(done)
            self._read_for = grounds
            self._state = PluginState(
                is_connected=is_connected,
                keeping=latest if latest and latest.is_active else None,
                news=_news(latest, now) if latest else "",
                outcomes=tuple(each for each in reversed(done) if each not in pings),
                ping_receipts=tuple(outcomes.ping_receipts(done)),
            )
        return self._state


def _news(keeping: Keeping, now: float) -> str:
    spell = keeping.absence
    if spell.stopped and not spell.returned:
        return keeping.text if keeping.is_noteworthy else ""
    # The automatic mode opens its next absence at once, and carries the line over.
    return (spell.summary or "") if now - (spell.returned or spell.began) < _NEWS_SECONDS else ""
