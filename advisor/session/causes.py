"""Why a request wrote again what had been cached."""

from msgspec import Struct

from advisor.baseline.table import canonical
from advisor.session.history import EXPIRED
from advisor.transcript.events import Response
from advisor.usage import FIVE_MINUTES, Usage

_SHRUNK = -10_000  # tokens
_API_REASONS = {
    "tools_changed": "tools changed",
    "system_changed": "system prompt changed",
    "messages_changed": "earlier messages changed",
    "model_changed": "model switch",
}


class Between(Struct, frozen=True):
    """What happened from one request to the next."""

    idle: float | None
    added: int
    rewound: bool
    results_cleared: bool
    effort_changed: bool
    upgraded: bool


def cause_of(response: Response, previous: Usage, ttl: int | None, between: Between) -> str:
    usage = response.final
    if canonical(usage.model) != canonical(previous.model):
        return "model switch"
    if between.idle is not None and between.idle >= (ttl or FIVE_MINUTES):
        return EXPIRED
    if between.rewound:
        return "rewind"
    if between.results_cleared or between.added < _SHRUNK:
        return "tool results cleared"
    if between.effort_changed:
        return "effort change"
    if usage.fast != previous.fast:
        return "fast mode"
    if between.upgraded:
        return "Claude Code upgrade"
    if ttl == FIVE_MINUTES and usage.tokens.write_1h:
        return "TTL change"
    return _API_REASONS.get(response.miss_reason, "unexplained")
