"""Records of what happened in a session, for charts, receipts and reports."""

from typing import Literal

from msgspec import Struct

from advisor.baseline.table import PriceTable
from advisor.session.snapshot import Snapshot
from advisor.usage import Usage

TurningKind = Literal["clear", "rewind", "cold restart"]

EXPECTED_CAUSES = frozenset({"tool results cleared", "rewind"})
EXPIRED = "expired"


class Request(Struct, gc=False):
    """One request of the main conversation."""

    id: str  # of its response
    start: float | None
    usage: Usage
    opens_turn: bool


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

    def extra_usd(self, prices: PriceTable) -> float | None:
        """Over reading the same tokens from the cache."""
        usage = self.request.usage
        tariff = prices.tariff(usage.model, usage.fast, usage.us_only)
        if tariff is None:
            return None
        tokens, rates = usage.tokens, tariff.at(usage.tokens.context)
        paid = rates.write_1h if tokens.write_1h else rates.write_5m if tokens.write_5m else rates.input
        return self.tokens * (paid - rates.read)


class Compaction(Struct):
    index: int  # of the first request after it
    at: float | None
    started: float | None
    manual: bool
    before: int | None
    seconds: float | None
    snapshot: Snapshot  # as the session stood
    partial: bool = False
    summary_tokens: int | None = None  # estimated from its text
    logged: Usage | None = None  # the summary request's real usage
    following: Request | None = None


class Turning(Struct, frozen=True):
    """A clear, rewind or cold restart: the state that we priced, and the request that was then billed."""

    kind: TurningKind
    snapshot: Snapshot
    request: Request
