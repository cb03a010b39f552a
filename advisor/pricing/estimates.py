"""Estimates token sizes and the pace of growth: from this session, else from earlier ones, else from the priors."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from advisor.pricing import priors
from advisor.session.meter.meter_reading import LearnedSizes, MeterReading
from advisor.usage import ONE_HOUR

_LEAST_GROWTH = 200
_EARLIER_SAMPLES = 15
_RECENT_PROMPTS = 3


class _Spread(NamedTuple):
    """How far a size may lie from its estimate, as multiples of the estimate."""

    cheap: float
    dear: float


# The spreads of start-up and rebuild sizes run from the 10th to the 90th percentile of public sessions.
# A spread is narrower once the user's own sessions have shown the size.
_STARTUP_SEEN = _Spread(0.97, 1.15)
_STARTUP_UNSEEN = _Spread(0.4, 1.7)
_REBUILD_SEEN = _Spread(0.6, 1.7)
_REBUILD_UNSEEN = _Spread(0.2, 1.7)
_SUMMARY_SEEN = _Spread(0.75, 1.35)
_SUMMARY_UNSEEN = _Spread(0.5, 1.5)
_FROM_CHARACTERS = _Spread(0.4, 1.5)
_MOST_SHARED_OF_STARTUP = 0.85
_LEAST_OF_SEEN_SHARED = 0.6
# A prompt writes fewer tokens than usual where Claude Code drops thinking, and more where hooks add text.
# Both margins were set so that the price range holds most bills in `scripts.backtest`.
_FEWER_AT_A_PROMPT = 600
_MORE_AT_A_PROMPT = 3_000


class Calibration(Struct, frozen=True):
    """The sizes and counts that an earlier session showed. A calibration holds no text from the conversation."""

    session: str
    project: str
    ended: float
    learned: LearnedSizes
    model: str | None = None
    ttl: int | None = None
    requests: int = 0
    restarts: int = 0
    switched: bool = False  # The session ended after a change of model or effort level that no request had used.


class Sizes(Struct, frozen=True, gc=False):
    """One guess at the tokens that a move's bill depends on."""

    startup: int  # The context of an empty conversation.
    shared: int  # The part of the start-up context that stays cached through a warm compact or clear.
    cold_read: int  # The tokens that stay cached even after an expiry.
    prompt_extra: int  # The tokens that a new prompt adds after the last reply.
    rebuild: int  # The tokens that a compaction leaves on top of the start-up context.
    summary_ratio: float  # The size of a summary, as a multiple of the usual size.
    guess_ratio: float  # Sizes that were worked out from a count of characters are multiplied by this ratio.
    # Whether to assume that Claude Code's prompt suggestion has already written the last reply to the cache.
    reply_is_cached: Literal["if expected", "if possible", "never"] = "if expected"


class Estimates(Struct, frozen=True, gc=False):
    likely: Sizes
    cheap: Sizes
    dear: Sizes
    growth: float  # The tokens that each request adds to the context.
    output: float  # The output tokens of each request.
    restart_rate: float  # The share of requests that find the cache expired, or miss it.
    reread: float = priors.REREAD


class _Seen(Struct, gc=False):
    """The sizes that the user's own sessions have shown. A size that none has shown is None or empty."""

    startup: int | None
    shared: int | None
    cold_read: int | None
    prompt_extras: Sequence[int]
    summary_ratios: Sequence[float]
    rebuilds: Sequence[int]


def estimate(reading: MeterReading, calibrations: Sequence[Calibration], project: str) -> Estimates:
    """Estimates the sizes for a session. The calibrations must be sorted newest first."""
    seen = _seen_sizes(reading.learned, calibrations, project)
    likely = _likely_sizes(reading, seen)
    cheap, dear = _cheap_and_dear_sizes(likely, seen)
    growth = priors.GROWTH if reading.growth is None else reading.growth
    output = priors.OUTPUT if reading.output is None else reading.output
    return Estimates(
        likely=likely,
        cheap=cheap,
        dear=dear,
        growth=max(_LEAST_GROWTH, growth),
        output=output,
        restart_rate=_restart_rate(reading, calibrations),
    )


def _seen_sizes(own: LearnedSizes, calibrations: Sequence[Calibration], project: str) -> _Seen:
    """Takes each size from this session, or else from the newest earlier sessions that showed the size."""
    in_project = [other.learned for other in calibrations if other.project == project]
    seen = _Seen(own.startup, own.shared, own.cold_read, own.prompt_extras, own.summary_ratios, own.rebuilds)
    for earlier in in_project:
        seen.startup = seen.startup or earlier.startup
        seen.shared = seen.shared or earlier.shared
        seen.prompt_extras = seen.prompt_extras or earlier.prompt_extras
        if seen.cold_read is None:
            seen.cold_read = earlier.cold_read
    if not seen.rebuilds:
        seen.rebuilds = [size for earlier in in_project for size in earlier.rebuilds][:_EARLIER_SAMPLES]
    if not seen.summary_ratios:
        ratios_in_all_projects = [ratio for other in calibrations for ratio in other.learned.summary_ratios]
        seen.summary_ratios = ratios_in_all_projects[:_EARLIER_SAMPLES]
    return seen


def _likely_sizes(reading: MeterReading, seen: _Seen) -> Sizes:
    startup = seen.startup or priors.STARTUP
    if reading.prefix.context and not reading.learned.startup:
        startup = min(startup, reading.prefix.context)
    shared = seen.shared or round(priors.SHARED_SHARE * startup)
    return Sizes(
        startup=startup,
        shared=min(shared, startup),
        cold_read=min(seen.cold_read or 0, startup),
        prompt_extra=round(_median(seen.prompt_extras, priors.PROMPT_EXTRA)),
        rebuild=round(_median(seen.rebuilds, priors.REBUILD)),
        summary_ratio=_median(seen.summary_ratios, 1.0),
        guess_ratio=1.0,
    )


def _cheap_and_dear_sizes(likely: Sizes, seen: _Seen) -> tuple[Sizes, Sizes]:
    startup_spread = _STARTUP_SEEN if seen.startup else _STARTUP_UNSEEN
    rebuild_spread = _REBUILD_SEEN if seen.rebuilds else _REBUILD_UNSEEN
    summary_spread = _SUMMARY_SEEN if seen.summary_ratios else _SUMMARY_UNSEEN
    cheap_startup = round(likely.startup * startup_spread.cheap)
    if seen.shared:
        most_shared = likely.shared
        least_shared = round(_LEAST_OF_SEEN_SHARED * likely.shared)
    else:
        most_shared = round(_MOST_SHARED_OF_STARTUP * cheap_startup)
        least_shared = 0

    cheap = Sizes(
        startup=cheap_startup,
        shared=most_shared,
        cold_read=max(likely.cold_read, likely.shared),
        prompt_extra=min(likely.prompt_extra, *seen.prompt_extras[-_RECENT_PROMPTS:], 0) - _FEWER_AT_A_PROMPT,
        rebuild=round(likely.rebuild * rebuild_spread.cheap),
        summary_ratio=likely.summary_ratio * summary_spread.cheap,
        guess_ratio=_FROM_CHARACTERS.cheap,
        reply_is_cached="if possible",
    )
    dear = Sizes(
        startup=round(likely.startup * startup_spread.dear),
        shared=least_shared,
        cold_read=0,
        prompt_extra=max(likely.prompt_extra, 0) + _MORE_AT_A_PROMPT,
        rebuild=round(likely.rebuild * rebuild_spread.dear),
        summary_ratio=likely.summary_ratio * summary_spread.dear,
        guess_ratio=_FROM_CHARACTERS.dear,
        reply_is_cached="never",
    )
    return cheap, dear


def _restart_rate(reading: MeterReading, calibrations: Sequence[Calibration]) -> float:
    """The prior rate of lost caches, adjusted first by earlier sessions with the same TTL and then by this session."""
    rate = priors.RESTARTS_1H if reading.ttl == ONE_HOUR else priors.RESTARTS_5M
    alike = [other for other in calibrations if other.ttl == reading.ttl]
    rate = _adjusted_rate(rate, sum(other.restarts for other in alike), sum(other.requests for other in alike))
    rate = _adjusted_rate(rate, reading.restarts, reading.requests)
    return min(rate, 1.0)


def _adjusted_rate(rate: float, restarts: int, requests: int) -> float:
    return (rate * priors.RESTART_WEIGHT + restarts) / (priors.RESTART_WEIGHT + requests)


def _median(values: Sequence[float], default: float) -> float:
    # Importing `statistics` for its median would add several milliseconds to every hook.
    if not values:
        return default
    ordered = sorted(values)
    lower_middle = ordered[(len(ordered) - 1) // 2]
    upper_middle = ordered[len(ordered) // 2]
    return (lower_middle + upper_middle) / 2
