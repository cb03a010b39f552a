"""Everything that the price of a move depends on, at one moment."""

from msgspec import Struct, field
from msgspec.structs import replace

from advisor.baseline import priors
from advisor.baseline.price_table import Tariff
from advisor.client.client_figures import ClientFigures
from advisor.client.plan_limit_log import PlanReading
from advisor.client.settings import ClientSettings
from advisor.config import Setup
from advisor.pricing import cache_state, context_limits
from advisor.pricing.cache_state import Cache
from advisor.pricing.context_limits import Limits
from advisor.pricing.estimates import Calibration, Estimates, Sizes, estimate
from advisor.session.meter_reading import SWITCHES, MeterReading
from advisor.usage import FIVE_MINUTES, ONE_HOUR

IDLE_COMPACTION_AFTER = 54 * 60


class NotNow(Struct, frozen=True):
    """The user said "not now" to a reset."""

    stake: float  # what it would have saved, in dollars, or else in tokens shed
    occasion: str = ""  # the one that it was said in


class UserChoices(Struct, frozen=True):
    """What the user has told us."""

    done: bool = False
    wrong_path: bool = False
    rewind_to: str | None = None  # a turn's id
    said_of: str | None = None  # those three hold only while this turn is the latest
    remaining: int | None = None
    away_until: float | None = None
    not_now: NotNow | None = None
    dismissed: frozenset[str] = frozenset()
    brief: str | None = None  # as they edited it


class ExternalFacts(Struct, frozen=True):
    """What we know from outside the transcript."""

    settings: ClientSettings = field(default_factory=ClientSettings)
    figures: ClientFigures | None = None
    calibrations: tuple[Calibration, ...] = ()
    project: str = ""
    memory_files: tuple[tuple[str, float], ...] = ()  # each CLAUDE.md, and when it last changed
    idles: bool = False  # this client is one that may compact by itself when idle
    client_has_exited: bool = False  # the registry shows it
    client_started: float = 0
    client_status: str | None = None  # in the registry: "idle", "busy" or "waiting"
    waiting_for: str | None = None  # such as "permission prompt"
    plan_readings: tuple[PlanReading, ...] = ()


class PricingInputs(Struct, frozen=True):
    now: float
    reading: MeterReading
    cache: Cache
    limits: Limits
    estimates: Estimates
    tariff: Tariff | None
    choices: UserChoices
    remaining: int | None  # as the user stated it
    chars_per_token: float
    idles: bool = False
    side_ttl: int = FIVE_MINUTES  # in seconds: the tier that compactions and pings write to

    def context_by(self, sizes: Sizes) -> int:
        reading = self.reading
        unsent = round(reading.unsent * sizes.guess_ratio)
        if reading.prefix.context is not None:
            return reading.prefix.context + unsent
        if not reading.prefix.compacted:
            return sizes.startup + unsent
        left = sizes.rebuild if reading.kept is None else round(reading.kept * sizes.guess_ratio)
        return sizes.startup + left + unsent

    @property
    def context(self) -> int:
        return self.context_by(self.estimates.likely)

    @property
    def context_is_estimated(self) -> bool:
        measured = self.reading.prefix.context
        return measured is None or self.reading.unsent > 0.01 * measured

    @property
    def cache_is_empty(self) -> bool:
        return self.cache.state == "unknown" and not self.reading.requests

    @property
    def median_remaining(self) -> int:
        return round(priors.median_remaining(self.reading.requests)) if self.remaining is None else self.remaining

    @property
    def left_to_reread(self) -> float:
        """Of the re-reading that follows the last reset."""
        return self.estimates.reread * max(0.0, 1 - self.reading.since_reset / priors.REREAD_REQUESTS)

    @property
    def is_past_trigger(self) -> bool:
        trigger, reading = self.limits.compact_at, self.reading
        return trigger is not None and min(reading.prefix.cached, reading.peak) > trigger + context_limits.OVERSHOOT

    @property
    def is_inside_ttl(self) -> bool:
        """Whatever else may have broken the cache."""
        touched = self.reading.touched
        return touched is not None and self.now < touched + (self.reading.ttl or FIVE_MINUTES)

    @property
    def shared_is_warm(self) -> bool:
        """Whether the system prompt and tools are cached, which they can be when the conversation is not."""
        return self.is_inside_ttl and self.reading.cache_break not in (*SWITCHES, "unclear")

    @property
    def reply_chance(self) -> float:
        """That the next request starts before the cache expires."""
        return self.reply_chance_with(0)

    def reply_chance_with(self, extension: float) -> float:
        """The same, if the cache is kept for that many more seconds."""
        expires_at, away_until = self.cache.expires_at, self.choices.away_until
        if not self.cache.is_warm or expires_at is None:
            return 1.0
        if away_until is not None:
            return float(away_until < expires_at + extension)
        if self.cache.state == "warm":
            return 1.0
        ttl = self.cache.ttl or FIVE_MINUTES
        return 1 - priors.still_idle(ttl + extension) / priors.still_idle(ttl - (expires_at - self.now))

    @property
    def idle_compaction_at(self) -> float | None:
        """When Claude Code may compact this session by itself."""
        reading, threshold = self.reading, self.limits.idle_compact_from
        if not (self.idles and threshold and reading.touched and self.cache.is_warm) or reading.busy:
            return None
        due = (reading.last_request or reading.touched) + IDLE_COMPACTION_AFTER
        return due if reading.ttl == ONE_HOUR and self.context >= threshold and self.now < due + 60 else None


def pricing_inputs(
    reading: MeterReading, now: float, setup: Setup, outside: ExternalFacts, choices: UserChoices
) -> PricingInputs:
    if not reading.requests:
        reading = _like_the_last_session(reading, outside)
    stated = setup.config.advice.remaining_requests if choices.remaining is None else choices.remaining
    state = cache_state.assess(reading, now, setup.config.alerts)
    estimates = estimate(reading, outside.calibrations, outside.project)
    if state.keeps_missing:  # The run may end, so the cheap end of the range is a hit.
        estimates = replace(estimates, cheap=replace(estimates.cheap, cold_read=reading.prefix.cached))
    return PricingInputs(
        now=now,
        reading=reading,
        cache=state,
        limits=context_limits.resolve(reading, setup, outside.settings, outside.figures),
        estimates=estimates,
        tariff=setup.price_table.tariff(reading.model, reading.fast, reading.region),
        choices=choices,
        remaining=stated,
        chars_per_token=setup.price_table.chars_per_token(reading.model),
        idles=outside.idles,
        side_ttl=outside.settings.side_ttl,
    )


def _like_the_last_session(reading: MeterReading, outside: ExternalFacts) -> MeterReading:
    last = next((each for each in outside.calibrations if each.project == outside.project and each.model), None)
    model = reading.model or (outside.figures and outside.figures.model) or (last and last.model) or None
    if last is None:
        return replace(reading, model=model)
    touched = reading.touched or (last.ended if model == last.model and not last.switched else None)
    return replace(reading, model=model, ttl=reading.ttl or last.ttl, touched=touched)
