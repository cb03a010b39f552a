"""Records of what happened in a session, for charts, receipts and reports."""

from typing import Literal

from msgspec import Struct

from advisor.baseline.price_table import Tariff
from advisor.session.meter_reading import MeterReading
from advisor.usage import Usage

BilledKind = Literal["clear", "handoff", "rewind", "cold restart"]

UnloggedKind = Literal["suggestion", "recap", "web search"]

EXPECTED_CAUSES = frozenset({"tool results cleared", "rewind"})
EXPIRED = "expired"


class Request(Struct, gc=False):
    """One request of the main conversation."""

    id: str  # of its response
    start: float | None
    usage: Usage
    opens_turn: bool
    after_idle: bool = False  # the turn before had ended, whether a prompt or a notice woke the session


class Rebuild(Struct, frozen=True):
    """A request that wrote again what had been cached."""

    index: int  # in the session's requests
    request: Request
    cause: str
    tokens: int
    idle: float | None

    @property
    def is_miss(self) -> bool:
        """Inside the TTL, and not the result of a deliberate reset."""
        return self.cause != EXPIRED and self.cause not in EXPECTED_CAUSES

    def extra_usd(self, tariff: Tariff | None) -> float | None:
        """Over reading the same tokens from the cache."""
        if tariff is None:
            return None
        tokens = self.request.usage.tokens
        rates = tariff.at(tokens.context)
        paid = rates.write_1h if tokens.write_1h else rates.write_5m if tokens.write_5m else rates.input
        return self.tokens * (paid - rates.read)


class Compaction(Struct):
    index: int  # of the first request after it
    at: float | None
    started: float | None
    manual: bool
    before: int | None
    seconds: float | None
    reading: MeterReading  # as the session stood
    has_summary: bool = False  # a plugin can prune the conversation instead, which needs no request
    partial: bool = True  # no summary stands for the whole of the conversation before it
    summary_tokens: int | None = None  # estimated from its text
    logged: Usage | None = None  # the summary request's real usage
    following: Request | None = None


class UnloggedRequest(Struct, frozen=True, gc=False):
    """A request that leaves no row. Its usage is our estimate."""

    kind: UnloggedKind
    at: float | None
    usage: Usage


class BilledMove(Struct, frozen=True):
    """A move that was made: the state that we priced, and the request that was then billed."""

    kind: BilledKind
    reading: MeterReading
    request: Request
