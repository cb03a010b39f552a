"""Everything that the price of a move depends on, at one moment."""

from msgspec import Struct, field
from msgspec.structs import replace

from advisor.baseline import priors
from advisor.baseline.table import Tariff
from advisor.client.bridge import Figures
from advisor.client.settings import ClientSettings
from advisor.config import Setup
from advisor.pricing import cache, limits
from advisor.pricing.cache import Cache
from advisor.pricing.estimates import Estimates, Lesson, Sizes, estimate
from advisor.pricing.limits import Limits
from advisor.session.snapshot import Snapshot
from advisor.usage import FIVE_MINUTES, ONE_HOUR

IDLE_COMPACTION_AFTER = 54 * 60


class Hints(Struct, frozen=True):
    """What the user has told us."""

    done: bool = False
    wrong_path: bool = False
    rewind_to: int | None = None  # a turn's number
    remaining: int | None = None
    away_until: float | None = None
    dismissed: frozenset[str] = frozenset()
    brief: str | None = None  # as they edited it


class Surroundings(Struct, frozen=True):
    """What we know from outside the transcript."""

    settings: ClientSettings = field(default_factory=ClientSettings)
    figures: Figures | None = None
    lessons: tuple[Lesson, ...] = ()
    project: str = ""
    memory_files: tuple[tuple[str, float], ...] = ()  # each CLAUDE.md, and when it last changed
    idles: bool = False  # this client is one that may compact by itself when idle


class Position(Struct, frozen=True):
    now: float
    snapshot: Snapshot
    cache: Cache
    limits: Limits
    estimates: Estimates
    tariff: Tariff | None
    hints: Hints
    remaining: int | None  # as the user stated it
    idles: bool = False

    def context_by(self, sizes: Sizes) -> int:
        snapshot = self.snapshot
        unsent = round(snapshot.unsent * sizes.guess_ratio)
        if snapshot.prefix.context is not None:
            return snapshot.prefix.context + unsent
        if not snapshot.prefix.compacted:
            return sizes.startup + unsent
        left = sizes.rebuild if snapshot.kept is None else round(snapshot.kept * sizes.guess_ratio)
        return sizes.startup + left + unsent

    @property
    def context(self) -> int:
        return self.context_by(self.estimates.likely)

    @property
    def context_is_estimated(self) -> bool:
        measured = self.snapshot.prefix.context
        return measured is None or self.snapshot.unsent > 0.01 * measured

    @property
    def cache_is_empty(self) -> bool:
        return self.cache.state == "unknown" and not self.snapshot.requests

    @property
    def median_remaining(self) -> int:
        return round(priors.median_remaining(self.snapshot.requests)) if self.remaining is None else self.remaining

    @property
    def shared_is_warm(self) -> bool:
        """Whether the system prompt and tools are cached, which they can be when the conversation is not."""
        snapshot = self.snapshot
        if snapshot.touched is None or snapshot.rupture in ("model", "effort", "unclear"):
            return False
        return self.now < snapshot.touched + (snapshot.ttl or FIVE_MINUTES)

    @property
    def reply_chance(self) -> float:
        """That the next request starts before the cache expires."""
        expires_at, away_until = self.cache.expires_at, self.hints.away_until
        if not self.cache.is_warm or expires_at is None:
            return 1.0
        if away_until is not None:
            return float(away_until < expires_at)
        if self.cache.state == "warm":
            return 1.0
        ttl = self.cache.ttl or FIVE_MINUTES
        return 1 - priors.still_idle(ttl) / priors.still_idle(ttl - (expires_at - self.now))

    @property
    def idle_compaction_at(self) -> float | None:
        """When Claude Code may compact this session by itself."""
        snapshot, threshold = self.snapshot, self.limits.idle_compact_from
        if not (self.idles and threshold and snapshot.touched and self.cache.is_warm) or snapshot.busy:
            return None
        due = snapshot.touched + IDLE_COMPACTION_AFTER
        return due if snapshot.ttl == ONE_HOUR and self.context >= threshold and self.now < due + 60 else None


def locate(snapshot: Snapshot, now: float, setup: Setup, around: Surroundings, hints: Hints) -> Position:
    if not snapshot.requests:
        snapshot = _like_the_last_session(snapshot, around)
    stated = setup.config.advice.remaining_requests if hints.remaining is None else hints.remaining
    return Position(
        now=now,
        snapshot=snapshot,
        cache=cache.assess(snapshot, now, setup.config.alerts),
        limits=limits.resolve(snapshot, setup, around.settings, around.figures),
        estimates=estimate(snapshot, around.lessons, around.project),
        tariff=setup.prices.tariff(snapshot.model, snapshot.fast, snapshot.us_only),
        hints=hints,
        remaining=stated,
        idles=around.idles,
    )


def _like_the_last_session(snapshot: Snapshot, around: Surroundings) -> Snapshot:
    last = next((lesson for lesson in around.lessons if lesson.project == around.project and lesson.model), None)
    model = snapshot.model or (around.figures and around.figures.model) or (last and last.model) or None
    if last is None:
        return replace(snapshot, model=model)
    touched = snapshot.touched or (last.ended if model == last.model and not last.switched else None)
    return replace(snapshot, model=model, ttl=snapshot.ttl or last.ttl, touched=touched)
