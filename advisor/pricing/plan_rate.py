"""Learns how much of a plan's limit a dollar uses, from the account's own readings."""

import math
from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from advisor.pricing import priors
from advisor.pricing.plan_windows import Point

_STRETCH_POINTS = 3  # Readings are whole percentages, so a rise of fewer points than this is mostly rounding.
_LEARNED_FROM = 8  # The rate is learned from up to this many stretches of usage.
_TESTED_ON = 2  # The rate must predict this many of the latest stretches of usage.
_TOLERANCE = 1 / 3
# How much a dollar of cache reads may count towards the plan's limit, compared with any other dollar.
# Measurements by others give a fifth, or nothing.
_OTHER_READ_WEIGHTS = (0.0, 1.0)
# The weight changes every price on the screen, so it leaves the usual one only on long and clear evidence.
_WEIGHED_ON = 60
_FEWEST_TO_WEIGH = 20
_CLEARLY_BETTER = 0.5


class PlanRate(Struct, frozen=True):
    percent_per_usd: float
    read_weight: float

    def percent(self, usd: float, read_usd: float) -> float:
        """The share of the limit that `usd` uses. `read_usd` is the part of `usd` spent on cache reads."""
        return self.percent_per_usd * weighted_usd(usd, read_usd, self.read_weight)


class _Stretch(Struct):
    """A rise of a few percentage points in the plan's usage, and the money that was spent during the rise."""

    points: float = 0
    usd: float = 0
    read_usd: float = 0


def weighted_usd(usd: float, read_usd: float, read_weight: float) -> float:
    return usd - read_usd * (1 - read_weight)


def proven(windows: list[list[Point]]) -> PlanRate | None:
    """The rate, if it predicts the latest usage. It will not if another device shares the plan."""
    *finished, unfinished = _stretches(windows)
    rate = _median_rate(finished[-_LEARNED_FROM - _TESTED_ON : -_TESTED_ON], read_weight(windows))
    if rate is None:
        return None
    if any(_error(rate, each) > _TOLERANCE for each in finished[-_TESTED_ON:]):
        return None
    predicted_points = rate.percent(unfinished.usd, unfinished.read_usd)
    if predicted_points > (_STRETCH_POINTS + 1) * (1 + _TOLERANCE):
        return None
    return rate


def average_percent_per_usd(windows: list[list[Point]]) -> float | None:
    """What a dollar at list prices has lately used. It is known after one stretch, and errs high on a shared plan."""
    *finished, _ = _stretches(windows)
    latest = finished[-_LEARNED_FROM:]
    usd = sum(each.usd for each in latest)
    if not usd:
        return None
    return sum(each.points for each in latest) / usd


def _stretches(windows: list[list[Point]]) -> Iterator[_Stretch]:
    """Each stretch lies within one window. The last one is unfinished."""
    stretch = _Stretch()
    for window in windows:
        stretch = _Stretch()
        for before, point in pairwise(window):
            if point.used_percent >= 100:
                break  # The meter stops there, and the spend may not.
            stretch.usd += point.usd
            stretch.read_usd += point.read_usd
            stretch.points += max(0, point.used_percent - before.used_percent)
            if stretch.points >= _STRETCH_POINTS:
                yield stretch
                stretch = _Stretch()
    yield stretch


def read_weight(windows: list[list[Point]]) -> float:
    """What a dollar of cache reads counts for, compared with any other dollar."""
    *finished, _ = _stretches(windows)
    stretches = finished[-_WEIGHED_ON:]
    if len(stretches) < _FEWEST_TO_WEIGH:
        return priors.PLAN_READ_WEIGHT

    def total_error(weight: float) -> float:
        rate = _median_rate(stretches, weight)
        return sum(_error(rate, each) for each in stretches) if rate else math.inf

    best = min(_OTHER_READ_WEIGHTS, key=total_error)
    if total_error(best) < _CLEARLY_BETTER * total_error(priors.PLAN_READ_WEIGHT):
        return best
    return priors.PLAN_READ_WEIGHT


def _median_rate(stretches: list[_Stretch], read_weight: float) -> PlanRate | None:
    rates = []
    for stretch in stretches:
        usd = weighted_usd(stretch.usd, stretch.read_usd, read_weight)
        if usd > 0:
            rates.append(stretch.points / usd)
    if not rates:
        return None
    rates.sort()
    return PlanRate(rates[(len(rates) - 1) // 2], read_weight)


def _error(rate: PlanRate, stretch: _Stretch) -> float:
    return abs(rate.percent(stretch.usd, stretch.read_usd) / stretch.points - 1)
