"""A subscription's five-hour limit: its pace, who is using it, and how much of it a dollar takes."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.client.client_figures import PlanLimit
from advisor.client.plan_limit_log import PlanReading

_WINDOW_SECONDS = 5 * 3600
_SAME_WINDOW_SECONDS = 600  # the reset time wavers a little
_PACE_SECONDS, _LEAST_PACE_SECONDS = 3600, 600
_STRETCH_POINTS = 3  # readings are whole percentages, so a smaller rise is mostly rounding
_LEARNED_FROM, _TESTED_ON = 8, 2  # stretches
_TOLERANCE = 1 / 3
# What a dollar of cache reads may weigh against any other dollar. Outside measurements give a fifth, or nothing.
_READ_WEIGHTS = (0.2, 0.0, 1.0)


class PlanRate(Struct, frozen=True):
    percent_per_usd: float
    read_weight: float

    def percent(self, usd: float, read_usd: float) -> float:
        """`read_usd` is the part of `usd` that is cache reads."""
        return self.percent_per_usd * (usd - read_usd * (1 - self.read_weight))


class PlanUse(Struct, frozen=True):
    used_percent: float
    resets_at: float | None
    percent_per_hour: float | None = None
    runs_out_at: float | None = None  # at that pace, if that is before the reset
    top_session: str | None = None  # of those that this machine has seen in this window
    top_share: float = 0
    rate: PlanRate | None = None  # only while it predicts the account's own readings


class _Stretch(Struct):
    points: float = 0
    usd: float = 0
    read_usd: float = 0


def assess(limit: PlanLimit, readings: Sequence[PlanReading], now: float, price_table: PriceTable) -> PlanUse:
    resets_at = limit.resets_at
    if resets_at is None:
        return PlanUse(limit.used_percent, None)
    window = [each for each in readings if abs(each.resets_at - resets_at) < _SAME_WINDOW_SECONDS]
    # An idle session repeats an old figure, and within a window the true one only rises.
    used = max([limit.used_percent, *(each.used_percent for each in window)])
    pace = _pace(window, used, now, resets_at)
    runs_out_at = now + max(0, 100 - used) / pace * 3600 if pace else None
    spent: Counter[str] = Counter()
    for each in window:
        spent[each.session] += round(
            1e6 * PlanRate(1, _READ_WEIGHTS[0]).percent(each.usd, _read_usd(each, price_table))
        )
    top, most = (spent.most_common(1) or [("", 0)])[0]
    return PlanUse(
        used_percent=used,
        resets_at=resets_at,
        percent_per_hour=pace,
        runs_out_at=runs_out_at if runs_out_at is not None and runs_out_at < resets_at else None,
        top_session=top if most else None,
        top_share=most / spent.total() if most else 0,
        rate=_rate(readings, price_table),
    )


def _pace(window: Sequence[PlanReading], used: float, now: float, resets_at: float) -> float | None:
    """Over about the last hour where readings reach back, and else since the window opened."""
    recent = [each for each in window if _LEAST_PACE_SECONDS <= now - each.at <= _PACE_SECONDS][:1]
    first = recent or [each for each in window if now - each.at > _PACE_SECONDS][-1:]
    since = first[0].at if first else resets_at - _WINDOW_SECONDS
    before = max((each.used_percent for each in window if each.at <= since), default=0)
    return (used - before) / (now - since) * 3600 if now - since >= _LEAST_PACE_SECONDS else None


def _read_usd(reading: PlanReading, price_table: PriceTable) -> float:
    tariff = price_table.tariff(reading.model)
    return min(reading.usd, reading.read_tokens * tariff.base.read) if tariff else 0


def _stretches(readings: Sequence[PlanReading], price_table: PriceTable) -> Iterator[_Stretch]:
    """Each spans a few points of one window. The last is still open."""
    stretch, level, resets_at = _Stretch(), 0.0, 0.0
    for each in readings:
        if each.resets_at > resets_at + _SAME_WINDOW_SECONDS:
            stretch, level, resets_at = _Stretch(), each.used_percent, each.resets_at
        elif each.resets_at > resets_at - _SAME_WINDOW_SECONDS and level < 100:
            stretch.usd += each.usd
            stretch.read_usd += _read_usd(each, price_table)
            stretch.points += max(0, each.used_percent - level)
            level = max(level, each.used_percent)
            if stretch.points >= _STRETCH_POINTS:
                yield stretch
                stretch = _Stretch()
    yield stretch


def _rate(readings: Sequence[PlanReading], price_table: PriceTable) -> PlanRate | None:
    """Learned from earlier stretches, and kept only if it foretold the latest ones. Another device's use breaks it."""
    *closed, still_open = _stretches(readings, price_table)
    earlier, later = closed[-_LEARNED_FROM - _TESTED_ON : -_TESTED_ON], closed[-_TESTED_ON:]
    rates = list(filter(None, (_fitted(earlier, weight) for weight in _READ_WEIGHTS)))
    # The errors are rounded, so that the first weight stays unless another fits clearly better.
    rate = min(
        rates, key=lambda rate: round(sum(_error(rate, each) for each in earlier) / len(earlier), 1), default=None
    )
    if rate is None or any(_error(rate, each) > _TOLERANCE for each in later):
        return None
    is_overdue = rate.percent(still_open.usd, still_open.read_usd) > (_STRETCH_POINTS + 1) * (1 + _TOLERANCE)
    return None if is_overdue else rate


def _fitted(stretches: list[_Stretch], read_weight: float) -> PlanRate | None:
    weighed = ((each.points, PlanRate(1, read_weight).percent(each.usd, each.read_usd)) for each in stretches)
    rates = sorted(points / usd for points, usd in weighed if usd > 0)
    return PlanRate(rates[(len(rates) - 1) // 2], read_weight) if rates else None


def _error(rate: PlanRate, stretch: _Stretch) -> float:
    return abs(rate.percent(stretch.usd, stretch.read_usd) / stretch.points - 1)
