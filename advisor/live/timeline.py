"""A session's requests, sampled so that drawing them takes the same time at any length."""

from msgspec import Struct

from advisor.session.meter import Meter

_SAMPLES = 240


class Timeline(Struct, frozen=True):
    requests: int = 0
    sizes: tuple[int, ...] = ()  # These are the context's sizes at evenly spaced requests.


def of(meter: Meter) -> Timeline:
    requests = meter.requests
    count = len(requests)
    samples = min(count, _SAMPLES)
    sizes = tuple(requests[(step + 1) * count // samples - 1].usage.tokens.context for step in range(samples))
    return Timeline(count, sizes)
