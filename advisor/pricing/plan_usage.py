"""A subscription's five-hour limit: its pace, who is using it, and how much of it a dollar takes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from advisor.claude.client_figures import PlanLimit
from advisor.claude.plan_limit_log import PlanReading
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable

_WINDOW_SECONDS = 5 * 3600
_SAME_WINDOW_SECONDS = 600  # The reported reset time of one window varies by up to this many seconds.
_PACE_SECONDS = 3600
_LEAST_PACE_SECONDS = 600
_STRETCH_POINTS = 3  # Readings are whole percentages, so a rise of fewer points than this is mostly rounding.
_LEARNED_FROM = 8  # The rate is learned from up to this many stretches of usage.
_TESTED_ON = 2  # The rate must predict this many of the latest stretches of usage.
_TOLERANCE = 1 / 3
# How much a dollar of cache reads may count towards the plan's limit, compared with any other dollar.
# Measurements by others give a fifth, or nothing.
_READ_WEIGHTS = (priors.PLAN_READ_WEIGHT, 0.0, 1.0)


class PlanRate(Struct, frozen=True):
    percent_per_usd: float
    read_weight: float

    def percent(self, usd: float, read_usd: float) -> float:
        """The share of the five-hour limit that `usd` uses. `read_usd` is the part of `usd` spent on cache reads."""
        return self.percent_per_usd * _weighted_usd(usd, read_usd, self.read_weight)


class PlanUse(Struct, frozen=True):
    used_percent: float
    resets_at: float | None
    percent_per_hour: float | None = None
    runs_out_at: float | None = None  # When the limit runs out at the current pace, if that is before the reset.
    top_session: str | None = None  # The session on this machine that has used most of the current window.
    top_share: float = 0
    rate: PlanRate | None = None  # The rate is given only while it predicts the account's own readings.


class _Stretch(Struct):
    """A rise of a few percentage points in the plan's usage, and the money that was spent during the rise."""

    points: float = 0
    usd: float = 0
    read_usd: float = 0


def assess(limit: PlanLimit, readings: Sequence[PlanReading], now: float, price_table: PriceTable) -> PlanUse:
    resets_at = limit.resets_at
    if resets_at is None:
        return PlanUse(limit.used_percent, None)
    window = [each for each in readings if abs(each.resets_at - resets_at) < _SAME_WINDOW_SECONDS]
    # An idle session repeats an old percentage. Usage only rises within a window, so the highest figure is right.
    used = max([limit.used_percent, *(each.used_percent for each in window)])
    pace = _pace(window, used, now, resets_at)
    top_session, top_share = _top_session(window, price_table)
    return PlanUse(
        used_percent=used,
        resets_at=resets_at,
        percent_per_hour=pace,
        runs_out_at=_runs_out_at(used, pace, now, resets_at),
        top_session=top_session,
        top_share=top_share,
        rate=learned_rate(readings, price_table),
    )


def _runs_out_at(used: float, pace: float | None, now: float, resets_at: float) -> float | None:
    if not pace:
        return None
    runs_out_at = now + max(0, 100 - used) / pace * 3600
    if runs_out_at >= resets_at:
        return None
    return runs_out_at


def _top_session(window: Sequence[PlanReading], price_table: PriceTable) -> tuple[str | None, float]:
    """The session that has used most of the window, and that session's share of all the usage seen."""
    microdollars: Counter[str] = Counter()
    for reading in window:
        usd = _weighted_usd(reading.usd, _read_usd(reading, price_table), _READ_WEIGHTS[0])
        microdollars[reading.session] += round(1e6 * usd)
    if not any(microdollars.values()):
        return None, 0
    session, most = microdollars.most_common(1)[0]
    return session, most / microdollars.total()


def _weighted_usd(usd: float, read_usd: float, read_weight: float) -> float:
    return usd - read_usd * (1 - read_weight)


def _pace(window: Sequence[PlanReading], used: float, now: float, resets_at: float) -> float | None:
    """The percent used per hour: over about the last hour if there are readings, or else since the window opened."""
    in_last_hour = [each for each in window if _LEAST_PACE_SECONDS <= now - each.at <= _PACE_SECONDS]
    older = [each for each in window if now - each.at > _PACE_SECONDS]
    if in_last_hour:
        since = in_last_hour[0].at
    elif older:
        since = older[-1].at
    else:
        since = resets_at - _WINDOW_SECONDS
    if now - since < _LEAST_PACE_SECONDS:
        return None
    used_before = max((each.used_percent for each in window if each.at <= since), default=0)
    return (used - used_before) / (now - since) * 3600


def _read_usd(reading: PlanReading, price_table: PriceTable) -> float:
    tariff = price_table.tariff(reading.model)
    if tariff is None:
        return 0
    return min(reading.usd, reading.read_tokens * tariff.base.read)


def _stretches(readings: Sequence[PlanReading], price_table: PriceTable) -> Iterator[_Stretch]:
    """Splits the readings into stretches that each lie within one window. The last stretch is unfinished."""
    stretch = _Stretch()
    level = 0.0
    resets_at = 0.0
    for each in readings:
        if each.resets_at > resets_at + _SAME_WINDOW_SECONDS:
            stretch = _Stretch()
            level = each.used_percent
            resets_at = each.resets_at
        elif each.resets_at > resets_at - _SAME_WINDOW_SECONDS and level < 100:
            stretch.usd += each.usd
            stretch.read_usd += _read_usd(each, price_table)
            stretch.points += max(0, each.used_percent - level)
            level = max(level, each.used_percent)
            if stretch.points >= _STRETCH_POINTS:
                yield stretch
                stretch = _Stretch()
    yield stretch


def learned_rate(readings: Sequence[PlanReading], price_table: PriceTable) -> PlanRate | None:
    """How much of the limit a dollar uses, learned from earlier usage.

    The rate is dropped unless it predicts the latest usage, which it will not if another device shares the plan.
    """
    *finished, unfinished = _stretches(readings, price_table)
    rate = _best_fit(finished[-_LEARNED_FROM - _TESTED_ON : -_TESTED_ON])
    if rate is None:
        return None
    if any(_error(rate, each) > _TOLERANCE for each in finished[-_TESTED_ON:]):
        return None
    predicted_points = rate.percent(unfinished.usd, unfinished.read_usd)
    if predicted_points > (_STRETCH_POINTS + 1) * (1 + _TOLERANCE):
        return None
    return rate


def _best_fit(stretches: list[_Stretch]) -> PlanRate | None:
    def mean_error(rate: PlanRate) -> float:
        # The error is rounded, so that the first read weight wins unless another fits clearly better.
        return round(sum(_error(rate, each) for each in stretches) / len(stretches), 1)

    rates = [_median_rate(stretches, weight) for weight in _READ_WEIGHTS]
    return min((rate for rate in rates if rate), key=mean_error, default=None)


def _median_rate(stretches: list[_Stretch], read_weight: float) -> PlanRate | None:
    rates = []
    for stretch in stretches:
        usd = _weighted_usd(stretch.usd, stretch.read_usd, read_weight)
        if usd > 0:
            rates.append(stretch.points / usd)
    if not rates:
        return None
    rates.sort()
    return PlanRate(rates[(len(rates) - 1) // 2], read_weight)


def _error(rate: PlanRate, stretch: _Stretch) -> float:
    return abs(rate.percent(stretch.usd, stretch.read_usd) / stretch.points - 1)
