"""Sizes and pace: from this session where it has shown them, else from earlier ones, else the priors."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.baseline import priors
from advisor.session.snapshot import Learned, Snapshot
from advisor.usage import ONE_HOUR

_LEAST_GROWTH = 200


class Lesson(Struct, frozen=True):
    """What an earlier session showed. It holds no text."""

    session: str
    project: str
    ended: float
    learned: Learned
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


class Estimates(Struct, frozen=True, gc=False):
    likely: Sizes
    cheap: Sizes
    dear: Sizes
    growth: float
    output: float
    restart_rate: float
    reread: float = priors.REREAD


def estimate(snapshot: Snapshot, lessons: Sequence[Lesson], project: str) -> Estimates:
    """`lessons` are newest first."""
    own = snapshot.learned
    nearby = [own, *(lesson.learned for lesson in lessons if lesson.project == project)]
    known_startup = next((each.startup for each in nearby if each.startup), None)
    known_shared = next((each.shared for each in nearby if each.shared), None)
    startup = known_startup or priors.STARTUP
    if snapshot.prefix.context and not own.startup:
        startup = min(startup, snapshot.prefix.context)
    shared = min(known_shared or round(priors.SHARED_SHARE * startup), startup)
    cold_read = min(next((each.cold_read for each in nearby if each.cold_read is not None), 0), startup)
    extras = own.prompt_extras or next((each.prompt_extras for each in nearby if each.prompt_extras), ())
    extra = round(_median(extras, priors.PROMPT_EXTRA))
    ratios = own.summary_ratios or [ratio for lesson in lessons for ratio in lesson.learned.summary_ratios][:15]
    rebuilds = own.rebuilds or [size for each in nearby for size in each.rebuilds][:15]
    ratio, rebuild = _median(ratios, 1.0), round(_median(rebuilds, priors.REBUILD))
    least, most = (0.97, 1.15) if known_startup else (0.4, 1.7)
    return Estimates(
        likely=Sizes(startup, shared, cold_read, extra, rebuild, ratio, 1.0),
        cheap=Sizes(
            round(startup * least),
            shared if known_shared else round(0.85 * startup * least),
            max(cold_read, shared),
            min(extra, *extras[-3:], 0) - 600,
            round(rebuild * (0.6 if rebuilds else 0.2)),
            ratio * (0.75 if ratios else 0.5),
            0.4,
        ),
        dear=Sizes(
            round(startup * most),
            round(0.6 * shared) if known_shared else 0,
            0,
            max(extra, 0) + 3_000,
            round(rebuild * 1.7),
            ratio * (1.35 if ratios else 1.5),
            1.5,
        ),
        growth=max(_LEAST_GROWTH, priors.GROWTH if snapshot.growth is None else snapshot.growth),
        output=priors.OUTPUT if snapshot.output is None else snapshot.output,
        restart_rate=_restart_rate(snapshot, lessons),
    )


def _restart_rate(snapshot: Snapshot, lessons: Sequence[Lesson]) -> float:
    rate = priors.RESTARTS_1H if snapshot.ttl == ONE_HOUR else priors.RESTARTS_5M
    alike = [lesson for lesson in lessons if lesson.ttl == snapshot.ttl]
    earlier = (sum(lesson.restarts for lesson in alike), sum(lesson.requests for lesson in alike))
    for restarts, requests in (earlier, (snapshot.restarts, snapshot.watched)):
        rate = (rate * priors.RESTART_WEIGHT + restarts) / (priors.RESTART_WEIGHT + requests)
    return min(rate, 1.0)


def _median(values: Sequence[float], default: float) -> float:
    ordered = sorted(values)  # `statistics` would add several milliseconds to every hook
    return (ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) / 2 if ordered else default
