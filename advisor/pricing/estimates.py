"""Sizes and pace: from this session where it has shown them, else from earlier ones, else the priors."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from advisor.baseline import priors
from advisor.session.meter_reading import LearnedSizes, MeterReading
from advisor.usage import ONE_HOUR

_LEAST_GROWTH = 200
_EARLIER_SAMPLES = 15
_RECENT_PROMPTS = 3

# How far a size may lie from its estimate, as multiples: the cheap end, then the dear one. The first four follow the
# spread in public sessions, from their 10th to their 90th percentile, and narrow once the size has been seen.
_STARTUP_SEEN, _STARTUP_UNSEEN = (0.97, 1.15), (0.4, 1.7)
_REBUILD_SEEN, _REBUILD_UNSEEN = (0.6, 1.7), (0.2, 1.7)
_SUMMARY_SEEN, _SUMMARY_UNSEEN = (0.75, 1.35), (0.5, 1.5)
_FROM_CHARACTERS = (0.4, 1.5)
_MOST_SHARED_OF_STARTUP, _LEAST_OF_SEEN_SHARED = 0.85, 0.6
# Tokens that a prompt writes beyond the usual: less where the client drops thinking, more where hooks add text.
# These two were set so that the range holds most bills in `scripts.backtest`.
_FEWER_AT_A_PROMPT, _MORE_AT_A_PROMPT = 600, 3_000


class Calibration(Struct, frozen=True):
    """What an earlier session showed. It holds no text."""

    session: str
    project: str
    ended: float
    learned: LearnedSizes
    model: str | None = None
    ttl: int | None = None
    requests: int = 0
    restarts: int = 0
    switched: bool = False  # it ended on a model or effort level that it had not used yet


class Sizes(Struct, frozen=True, gc=False):
    """One guess at the tokens that a move's bill depends on."""

    startup: int
    shared: int
    cold_read: int
    prompt_extra: int
    rebuild: int
    summary_ratio: float
    guess_ratio: float  # applied to sizes worked out from characters
    reply_is_cached: Literal["if expected", "if possible", "never"] = "if expected"  # by a prompt suggestion


class Estimates(Struct, frozen=True, gc=False):
    likely: Sizes
    cheap: Sizes
    dear: Sizes
    growth: float
    output: float
    restart_rate: float
    reread: float = priors.REREAD


def estimate(reading: MeterReading, calibrations: Sequence[Calibration], project: str) -> Estimates:
    """`calibrations` are newest first."""
    own = reading.learned
    nearby = [own, *(other.learned for other in calibrations if other.project == project)]
    known_startup = next((each.startup for each in nearby if each.startup), None)
    known_shared = next((each.shared for each in nearby if each.shared), None)
    startup = known_startup or priors.STARTUP
    if reading.prefix.context and not own.startup:
        startup = min(startup, reading.prefix.context)
    shared = min(known_shared or round(priors.SHARED_SHARE * startup), startup)
    cold_read = min(next((each.cold_read for each in nearby if each.cold_read is not None), 0), startup)
    extras = own.prompt_extras or next((each.prompt_extras for each in nearby if each.prompt_extras), ())
    extra = round(_median(extras, priors.PROMPT_EXTRA))
    ratios = (
        own.summary_ratios
        or [ratio for other in calibrations for ratio in other.learned.summary_ratios][:_EARLIER_SAMPLES]
    )
    rebuilds = own.rebuilds or [size for each in nearby for size in each.rebuilds][:_EARLIER_SAMPLES]
    ratio, rebuild = _median(ratios, 1.0), round(_median(rebuilds, priors.REBUILD))
    startups = [round(startup * times) for times in (_STARTUP_SEEN if known_startup else _STARTUP_UNSEEN)]
    rebuilt = [round(rebuild * times) for times in (_REBUILD_SEEN if rebuilds else _REBUILD_UNSEEN)]
    summaries = [ratio * times for times in (_SUMMARY_SEEN if ratios else _SUMMARY_UNSEEN)]
    return Estimates(
        likely=Sizes(startup, shared, cold_read, extra, rebuild, ratio, 1.0),
        cheap=Sizes(
            startup=startups[0],
            shared=shared if known_shared else round(_MOST_SHARED_OF_STARTUP * startups[0]),
            cold_read=max(cold_read, shared),
            prompt_extra=min(extra, *extras[-_RECENT_PROMPTS:], 0) - _FEWER_AT_A_PROMPT,
            rebuild=rebuilt[0],
            summary_ratio=summaries[0],
            guess_ratio=_FROM_CHARACTERS[0],
            reply_is_cached="if possible",
        ),
        dear=Sizes(
            startup=startups[1],
            shared=round(_LEAST_OF_SEEN_SHARED * shared) if known_shared else 0,
            cold_read=0,
            prompt_extra=max(extra, 0) + _MORE_AT_A_PROMPT,
            rebuild=rebuilt[1],
            summary_ratio=summaries[1],
            guess_ratio=_FROM_CHARACTERS[1],
            reply_is_cached="never",
        ),
        growth=max(_LEAST_GROWTH, priors.GROWTH if reading.growth is None else reading.growth),
        output=priors.OUTPUT if reading.output is None else reading.output,
        restart_rate=_restart_rate(reading, calibrations),
    )


def _restart_rate(reading: MeterReading, calibrations: Sequence[Calibration]) -> float:
    rate = priors.RESTARTS_1H if reading.ttl == ONE_HOUR else priors.RESTARTS_5M
    alike = [other for other in calibrations if other.ttl == reading.ttl]
    earlier = (sum(other.restarts for other in alike), sum(other.requests for other in alike))
    for restarts, requests in (earlier, (reading.restarts, reading.requests)):
        rate = (rate * priors.RESTART_WEIGHT + restarts) / (priors.RESTART_WEIGHT + requests)
    return min(rate, 1.0)


def _median(values: Sequence[float], default: float) -> float:
    ordered = sorted(values)  # `statistics` would add several milliseconds to every hook
    return (ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) / 2 if ordered else default
