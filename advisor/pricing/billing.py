"""Whether a session is paid for by a plan or by the token, and what a cache read then counts for."""

from collections.abc import Sequence

from advisor.claude.client_figures import ClientFigures
from advisor.claude.plan_limit_log import PlanReading
from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Config, Setup
from advisor.pricing import plan_rate, plan_windows
from advisor.session.meter.meter_reading import MeterReading
from advisor.usage import ONE_HOUR

_PLAN_LIMITS = ("five_hour", "seven_day")


def billing_of(
    reading: MeterReading,
    config: Config,
    settings: ClientSettings,
    figures: ClientFigures | None = None,
    now: float = 0,
) -> Billing | None:
    """How the session is paid for. None means that nothing shows it, and list prices are then used."""
    if config.billing:
        return config.billing

    reported = figures.limits if figures else {}
    limits = [reported[name] for name in _PLAN_LIMITS if name in reported]
    if limits:
        # Past its limit a plan bills extra usage by the token, and the cache drops to the five-minute tier.
        is_full = any(each.used_percent >= 100 and (each.resets_at or now) >= now for each in limits)
        is_on_extra_usage = is_full and reading.ttl != ONE_HOUR
        return "api" if is_on_extra_usage else "plan"

    if "spend_limit" in reported or reading.region or reading.foreign or settings.uses_cloud_provider:
        return "api"

    # Unless the user has chosen a tier, Claude Code gives a plan the one-hour tier and everyone else five minutes.
    if reading.ttl is None or reading.ttl == settings.chosen_ttl:
        return None
    return "plan" if reading.ttl == ONE_HOUR else "api"


def read_weight_of(billing: Billing | None, setup: Setup, readings: Sequence[PlanReading] = ()) -> float:
    """What a cache read counts for, as a share of its list price."""
    if billing != "plan":
        return 1.0
    if setup.config.plan_read_weight is not None:
        return setup.config.plan_read_weight
    return plan_rate.read_weight(plan_windows.of_limit("five_hour", readings, setup.price_table))
