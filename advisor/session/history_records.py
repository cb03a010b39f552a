"""Records of what happened in a session, for charts and reports."""

from typing import Literal

from msgspec import Struct

from advisor.pricing.price_table import Tariff
from advisor.session.meter.meter_reading import MeterReading
from advisor.usage import Usage

MoveMade = Literal["clear", "handoff", "rewind"]

UnloggedKind = Literal["suggestion", "recap", "web search", "unfinished reply"]

EXPECTED_CAUSES = frozenset({"tool results cleared", "rewind"})
EXPIRED = "expired"


class Request(Struct, gc=False):
    """One request of the main conversation."""

    id: str  # A request is known by the id of its response.
    start: float | None
    usage: Usage
    opens_turn: bool
    after_idle: bool = False  # The previous turn had ended, and a prompt or a notice woke the session.
    is_inherited: bool = False  # It was copied in from the session that this one was branched from.


class Rebuild(Struct, frozen=True):
    """A request that had to write tokens to the cache that had been cached before."""

    index: int  # The position among the session's requests.
    request: Request
    cause: str
    tokens: int
    idle: float | None

    @property
    def is_miss(self) -> bool:
        """Whether the cache was lost before its expiry, and not through a deliberate reset."""
        return self.cause != EXPIRED and self.cause not in EXPECTED_CAUSES

    def extra_usd(self, tariff: Tariff | None) -> float | None:
        """How much more the rebuild cost than reading the same tokens from the cache."""
        if tariff is None:
            return None
        tokens = self.request.usage.tokens
        rates = tariff.at(tokens.context)
        if tokens.write_1h:
            paid = rates.write_1h
        elif tokens.write_5m:
            paid = rates.write_5m
        else:
            paid = rates.input
        return self.tokens * (paid - rates.read)


class Compaction(Struct):
    index: int  # The index of the first request after the compaction.
    at: float | None
    started: float | None
    manual: bool
    before: int | None
    seconds: float | None
    reading: MeterReading  # The session's state just before the compaction.
    has_summary: bool = False  # There is no summary when a plugin pruned the conversation instead.
    partial: bool = True  # True unless a summary replaced the whole conversation.
    summary_tokens: int | None = None  # The summary's size is estimated from the length of its text.
    logged: Usage | None = None  # The summary request's real usage, if the client logged that request.
    following: Request | None = None


class UnloggedRequest(Struct, frozen=True, gc=False):
    """A request, or a part of its bill, that the transcript does not count, with our estimate of its usage."""

    kind: UnloggedKind
    at: float | None
    usage: Usage


class Refusal(Struct, frozen=True):
    """The latest request, of the conversation or of a subagent, that a plan's limit refused."""

    at: float
    limit: str  # Such as "five_hour". It is empty if the client did not say.
    resets_at: float | None


class Reset(Struct, frozen=True):
    """A point at which the conversation was replaced or cut short. An undo goes back to just before it."""

    kind: Literal["trim", "compaction", "clear", "handoff", "rewind"]
    at: float
    row: str | None = None  # The uuid of the first row that the reset wrote.
    last_turn: int = 0  # The number of the last turn that began before the reset.
    was_in_a_turn: bool = False
