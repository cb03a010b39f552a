"""A session's past as the app shows it: each prompt's cost, and the context's size along the way."""

import time
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.history.report import item_costs, prompt_costs
from advisor.history.report.item_costs import ItemCost
from advisor.history.report.prompt_costs import PromptCost
from advisor.pricing.price_table import PriceTable
from advisor.session import reader
from advisor.session.session import Session

_SAMPLES = 240  # No chart has more columns than this.
_QUICK_SECONDS = 0.003
_DELAY_FACTOR = 300  # A long history then takes at most a third of a percent of a core.


class History(Struct, frozen=True, eq=False):
    name: str = ""
    home: str = ""
    prompts: tuple[PromptCost, ...] = ()
    sizes: tuple[tuple[int, ...], ...] = ()  # For each prompt, the context's size at a few of its requests.
    items: tuple[ItemCost, ...] | None = None  # These take longer to count, so a live session's are counted on demand.

    @property
    def usd(self) -> float | None:
        if any(prompt.usd is None for prompt in self.prompts):
            return None
        return sum(prompt.priced_usd for prompt in self.prompts)


def of_session(session: Session, price_table: PriceTable) -> History:
    prompts = prompt_costs.of_session(session, price_table)
    name = session.title or words.one_line(session.id, 8)
    return History(name, session.home, prompts, _sizes(session, prompts))


def of_transcript(path: Path, price_table: PriceTable) -> History:
    """Reads a whole transcript, which can take seconds. Raises AdvisorError or OSError."""
    session = reader.read(path, price_table).session
    items = item_costs.in_whole_session(session, price_table)
    return replace(of_session(session, price_table), items=items)


def _sizes(session: Session, prompts: tuple[PromptCost, ...]) -> tuple[tuple[int, ...], ...]:
    requests = session.meter.requests
    most = max(1, _SAMPLES // max(1, len(prompts)))
    first = len(requests) - sum(prompt.requests for prompt in prompts)
    sizes = []
    for prompt in prompts:
        count = min(prompt.requests, most)
        picked = [first + (step + 1) * prompt.requests // count - 1 for step in range(count)]
        sizes.append(tuple(requests[index].usage.tokens.context for index in picked))
        first += prompt.requests
    return tuple(sizes)


class HistoryKeeper:
    """Keeps a live session's history current. A long one is renewed a little later, so the advice is not delayed."""

    def __init__(self) -> None:
        self.history = History()
        self._seconds_to_renew = 0.0
        self._due_at: float | None = None  # This is None while the history is current.

    def note_change(self) -> None:
        if self._due_at is not None:
            return
        self._due_at = time.monotonic()
        if self._seconds_to_renew > _QUICK_SECONDS:
            self._due_at += _DELAY_FACTOR * self._seconds_to_renew

    def renew_if_due(self, session: Session, price_table: PriceTable) -> None:
        if self._due_at is None or time.monotonic() < self._due_at:
            return
        began = time.thread_time()
        self.history = of_session(session, price_table)
        self._seconds_to_renew = time.thread_time() - began
        self._due_at = None
