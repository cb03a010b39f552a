"""Everything that the price of a move depends on, at one moment."""

from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from advisor.claude.client_figures import ClientFigures
from advisor.claude.plan_limit_log import PlanReading
from advisor.claude.plugin_heartbeat import PluginFacts
from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Setup
from advisor.pricing import cache_state, context_limits, priors
from advisor.pricing.billing import billing_of, read_weight_of
from advisor.pricing.cache_state import Cache
from advisor.pricing.context_limits import Limits
from advisor.pricing.estimates import Calibration, Estimates, Sizes, estimate
from advisor.pricing.price_table import Tariff
from advisor.session.meter.meter_reading import MAYBE_SWITCHES, SWITCHES, MeterReading
from advisor.usage import FIVE_MINUTES, ONE_HOUR

Host = Literal["terminal", "desktop", "vscode"]

IDLE_COMPACTION_AFTER = 54 * 60
IDLE_COMPACTION_SINCE = (2, 1, 290)  # The first release of Claude Code that compacts an idle session.
_ENDED_AFTER = 2 * 3600  # A session that no client is known to run counts as ended after this long with no request.


class NotNow(Struct, frozen=True):
    """The user said "not now" to a reset."""

    stake: float  # What the reset would have saved: dollars, or tokens for a model with no price.
    occasion: str = ""  # Identifies the occasion, such as a coming expiry, on which the user said "not now".


class UserChoices(Struct, frozen=True):
    """What the user has told us."""

    done: bool = False
    wrong_path: bool = False
    rewind_to: str | None = None  # The id of the turn that the user picked as the rewind target.
    about_turn: str | None = None  # `done`, `wrong_path` and `rewind_to` hold only while this turn is the latest.
    remaining: int | None = None
    away_until: float | None = None
    not_now: NotNow | None = None
    dismissed: frozenset[str] = frozenset()
    brief: str | None = None  # The text of the brief, if the user has edited it.


class ExternalFacts(Struct, frozen=True):
    """What we know from outside the transcript."""

    settings: ClientSettings = field(default_factory=ClientSettings)
    figures: ClientFigures | None = None
    calibrations: tuple[Calibration, ...] = ()
    project: str = ""
    memory_files: tuple[tuple[str, float], ...] = ()  # The path of each CLAUDE.md, and when the file last changed.
    idles: bool = False  # This release of Claude Code may compact an idle session by itself.
    client_has_exited: bool = False
    client_started: float = 0
    plugin: PluginFacts = PluginFacts()
    has_plugin: bool = False  # Our plugin is listening in this session, or will be when the session is resumed.
    client_status: str | None = None  # Claude Code's list of running sessions says "idle", "busy" or "waiting".
    waiting_for: str | None = None  # What Claude Code waits for, such as "permission prompt".
    plan_readings: tuple[PlanReading, ...] = ()
    host: Host = "terminal"


class PricingInputs(Struct, frozen=True):
    now: float
    reading: MeterReading
    cache: Cache
    limits: Limits
    estimates: Estimates
    tariff: Tariff | None
    choices: UserChoices
    remaining: int | None  # The number of requests still to come, if the user has stated one.
    chars_per_token: float
    idles: bool = False
    side_ttl: int = FIVE_MINUTES  # The lifetime, in seconds, of what a compaction writes to the cache.
    billing: Billing | None = None
    read_weight: float = 1.0  # What a cache read counts for in savings and in the choice, as a share of its price.
    has_new_client: bool = False  # Another process than the one that sent the last request will send the next.

    @property
    def weighed_tariff(self) -> Tariff | None:
        """The rates in the user's own currency. `tariff` has the list prices."""
        if self.tariff is None:
            return None
        return self.tariff.with_read_weight(self.read_weight)

    def context_by(self, sizes: Sizes) -> int:
        reading = self.reading
        unsent = round(reading.unsent * sizes.guess_ratio)
        if reading.prefix.context is not None:
            return reading.prefix.context + unsent
        if not reading.prefix.compacted:
            return sizes.startup + unsent
        if reading.kept is None:
            return sizes.startup + sizes.rebuild + unsent
        return sizes.startup + round(reading.kept * sizes.guess_ratio) + unsent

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
        if self.remaining is not None:
            return self.remaining
        return round(priors.median_remaining(self.context))

    @property
    def left_to_reread(self) -> float:
        """The tokens that Claude is still expected to read again because of the last reset."""
        return self.estimates.reread * max(0.0, 1 - self.reading.since_reset / priors.REREAD_REQUESTS)

    @property
    def is_past_trigger(self) -> bool:
        """Whether the client has sent a request above its own trigger. An earlier client may have had another."""
        trigger = self.limits.compact_at
        reading = self.reading
        if trigger is None or self.has_new_client:
            return False
        return min(reading.prefix.cached, reading.peak) > trigger + context_limits.OVERSHOOT

    @property
    def is_inside_ttl(self) -> bool:
        """Whether the cache's lifetime is still running, even if something else has broken the cache."""
        touched = self.reading.touched
        return touched is not None and self.now < touched + (self.reading.ttl or FIVE_MINUTES)

    @property
    def shared_is_warm(self) -> bool:
        """Whether the system prompt and tools are cached, which they can be when the conversation is not."""
        return self.is_inside_ttl and self.reading.cache_break not in (*SWITCHES, *MAYBE_SWITCHES)

    @property
    def return_chance(self) -> float:
        """The chance that the session goes on at all.

        A pause that runs to the cache's expiry is often the end of the session, unless the user has said otherwise.
        """
        reading = self.reading
        has_said_so = self.remaining is not None or self.choices.away_until is not None
        if self.cache.state != "expiring" or reading.busy or has_said_so:
            return 1.0
        return priors.chance_of_return(self.now - (reading.last_request or self.now))

    @property
    def reply_chance(self) -> float:
        """The chance that the next request starts before the cache expires."""
        return self.reply_chance_with(0)

    def reply_chance_with(self, extension: float) -> float:
        """The chance that the next request starts in time if the cache is kept for `extension` more seconds."""
        expires_at = self.cache.expires_at
        away_until = self.choices.away_until
        if not self.cache.is_warm or expires_at is None:
            return 1.0
        if away_until is not None:
            return float(away_until < expires_at + extension)
        if self.cache.state == "warm":
            return 1.0
        ttl = self.cache.ttl or FIVE_MINUTES
        idle_so_far = ttl - (expires_at - self.now)
        return 1 - priors.still_idle(ttl + extension) / priors.still_idle(idle_so_far)

    @property
    def idle_compaction_at(self) -> float | None:
        """When Claude Code may compact this session by itself."""
        reading = self.reading
        threshold = self.limits.idle_compact_from
        if not self.idles or not threshold or self.context < threshold:
            return None
        if reading.busy or not reading.touched or not self.cache.is_warm or reading.ttl != ONE_HOUR:
            return None
        due = (reading.last_request or reading.touched) + IDLE_COMPACTION_AFTER
        if self.now >= due + 60:
            return None
        return due


def pricing_inputs(
    reading: MeterReading, now: float, setup: Setup, outside: ExternalFacts, choices: UserChoices
) -> PricingInputs:
    if not reading.requests:
        reading = _like_the_last_session(reading, outside)
    stated = setup.config.advice.remaining_requests if choices.remaining is None else choices.remaining
    state = cache_state.assess(reading, now, setup.config.alerts)
    estimates = estimate(reading, outside.calibrations, outside.project)
    if state.keeps_missing:
        # A run of cache misses may end, so the cheap end of the price range assumes a hit.
        estimates = replace(estimates, cheap=replace(estimates.cheap, cold_read=reading.prefix.cached))
    billing = billing_of(reading, setup.config, outside.settings, outside.figures, now)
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
        billing=billing,
        read_weight=read_weight_of(billing, setup, outside.plan_readings),
        has_new_client=_has_new_client(reading, now, outside),
    )


def _has_new_client(reading: MeterReading, now: float, outside: ExternalFacts) -> bool:
    last_request = reading.last_request or now
    if outside.client_has_exited or last_request < outside.client_started:
        return True
    is_running = outside.client_status or outside.client_started or outside.plugin.is_listening
    return not is_running and now - last_request > _ENDED_AFTER


def _like_the_last_session(reading: MeterReading, outside: ExternalFacts) -> MeterReading:
    """A session with no request yet borrows its model and its cache from the project's previous session."""
    model = reading.model or None
    if not model and outside.figures:
        model = outside.figures.model or None
    earlier = [each for each in outside.calibrations if each.project == outside.project and each.model]
    if not earlier:
        return replace(reading, model=model)

    last = earlier[0]
    model = model or last.model
    touched = reading.touched or None
    if not touched and model == last.model and not last.switched:
        touched = last.ended
    return replace(reading, model=model, ttl=reading.ttl or last.ttl, touched=touched)
