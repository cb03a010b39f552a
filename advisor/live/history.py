"""A session's past as the app shows it: each prompt's cost, and the context's size along the way."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.errors import AdvisorError
from advisor.history.report import item_costs, prompt_costs
from advisor.history.report.item_costs import ItemCost
from advisor.history.report.prompt_costs import PromptCost
from advisor.pricing.price_table import PriceTable
from advisor.session import reader
from advisor.session.session import Session
from advisor.usage import sum_if_known

_SAMPLES = 240  # No chart has more columns than this.
_QUICK_SECONDS = 0.003
_DELAY_FACTOR = 300  # A long history then takes at most a third of a percent of a core.

_Rows = dict[object, tuple[PromptCost, tuple[int, ...]]]  # Each prompt, with the sizes of its context.


class SessionHistory(Struct, frozen=True, eq=False):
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


def of_session(session: Session, price_table: PriceTable) -> SessionHistory:
    prompts = prompt_costs.of_session(session, price_table)
    name = session.title or words.one_line(session.id, 8)
    return SessionHistory(name, session.home, prompts, _sizes(session, prompts))


def of_transcript(path: Path, price_table: PriceTable) -> SessionHistory:
    """Reads a whole transcript, which can take seconds. Raises AdvisorError or OSError."""
    session = reader.read(path, price_table).session
    items = item_costs.in_whole_session(session, price_table)
    return replace(of_session(session, price_table), items=items)


def joined(own: SessionHistory, earlier: Sequence[SessionHistory]) -> SessionHistory:
    """One conversation across the sessions that undos and handoffs split it into, each prompt once and in order."""
    if not earlier:
        return own
    rows: _Rows = {}
    for part in earlier:
        for prompt, sizes in zip(part.prompts, part.sizes, strict=True):
            # Only a prompt that the present session holds can be rewound to.
            _add_row(rows, replace(prompt, turn_id=""), sizes)
    for prompt, sizes in zip(own.prompts, own.sizes, strict=True):
        _add_row(rows, prompt, sizes)
    in_order = sorted(rows.values(), key=lambda row: row[0].at or 0)
    return replace(own, prompts=tuple(row[0] for row in in_order), sizes=tuple(row[1] for row in in_order))


def _add_row(rows: _Rows, prompt: PromptCost, sizes: tuple[int, ...]) -> None:
    """An undo copies prompts without their cost. The copies of one prompt make one row, with all that they cost."""
    key = (prompt.at, prompt.text)
    if key not in rows:
        rows[key] = (prompt, sizes)
        return
    other, other_sizes = rows[key]
    paid = other if prompt.is_inherited else prompt
    rows[key] = (
        replace(
            paid,
            turn_id=prompt.turn_id,
            usd=sum_if_known([prompt.usd, other.usd]),
            priced_usd=prompt.priced_usd + other.priced_usd,
        ),
        other_sizes if prompt.is_inherited else sizes,
    )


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
        self.history = SessionHistory()
        self._earlier: dict[Path, SessionHistory] = {}
        self._seconds_to_renew = 0.0
        self._due_at: float | None = None  # This is None while the history is current.

    def note_change(self) -> None:
        if self._due_at is not None:
            return
        self._due_at = time.monotonic()
        if self._seconds_to_renew > _QUICK_SECONDS:
            self._due_at += _DELAY_FACTOR * self._seconds_to_renew

    def renew_if_due(self, session: Session, price_table: PriceTable, earlier: Sequence[Path] = ()) -> None:
        """`earlier` are the transcripts that the conversation went through before this one."""
        if set(earlier) != self._earlier.keys():
            self._earlier = {path: _of_earlier(path, price_table) for path in earlier}
            self._due_at = 0
        if self._due_at is None or time.monotonic() < self._due_at:
            return
        began = time.thread_time()
        self.history = joined(of_session(session, price_table), list(self._earlier.values()))
        self._seconds_to_renew = time.thread_time() - began
        self._due_at = None


def _of_earlier(path: Path, price_table: PriceTable) -> SessionHistory:
    try:
        return of_session(reader.read(path, price_table).session, price_table)
    except (AdvisorError, OSError):
        return SessionHistory()  # Its prompts then show as paid for by another session.
