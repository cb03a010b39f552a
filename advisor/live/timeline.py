"""A session's requests, sampled so that drawing them takes the same time at any length."""

from typing import Literal

from msgspec import Struct

from advisor.session.history import EXPECTED_CAUSES
from advisor.session.meter import Meter
from advisor.usage import Tokens

Mark = Literal["compaction", "miss", "cold restart"]

_SAMPLES = 240
_MARKS = 200


class Timeline(Struct, frozen=True):
    requests: int = 0
    sizes: tuple[int, ...] = ()  # the context, at evenly spaced requests
    marks: tuple[tuple[int, Mark], ...] = ()  # each with its request
    recent: tuple[Tokens, ...] = ()
    began: float | None = None
    ended: float | None = None


def of(meter: Meter) -> Timeline:
    requests, count = meter.requests, len(meter.requests)
    if not count:
        return Timeline()
    samples = min(count, _SAMPLES)
    marks: list[tuple[int, Mark]] = [
        (each.index, "miss" if each.is_miss else "cold restart")
        for each in meter.misses.rebuilds[-_MARKS:]
        if each.cause not in EXPECTED_CAUSES
    ]
    marks += [(min(each.index, count - 1), "compaction") for each in meter.compactions.all[-_MARKS:]]
    return Timeline(
        count,
        tuple(requests[(step + 1) * count // samples - 1].usage.tokens.context for step in range(samples)),
        tuple(marks),
        tuple(request.usage.tokens for request in requests[-_SAMPLES:]),
        requests[0].start,
        requests[-1].start,
    )
