"""The readings of one of a plan's limits, split into the windows between its resets."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.claude.plan_limit_log import PlanReading
from advisor.pricing.price_table import PriceTable

SAME_WINDOW_SECONDS = 600  # The reported reset time of one window varies by up to this many seconds.
IN_FLIGHT_SECONDS = 120  # Requests overlap, so for this long a later reading can be a little out of date.
_EARLY_RESET_POINTS = 10  # A fall of this many points is more than that explains.


class Point(Struct, frozen=True, gc=False):
    """One reading of one limit, with what its session spent since the reading before."""

    at: float
    used_percent: float
    resets_at: float
    session: str
    usd: float = 0
    read_usd: float = 0  # The part of `usd` that paid for cache reads.


def of_limit(name: str, readings: Sequence[PlanReading], price_table: PriceTable) -> list[list[Point]]:
    """The windows in the order of their latest readings, so the last one is the account's present window."""
    windows: list[list[Point]] = []
    for reading in readings:
        point = _point(name, reading, price_table)
        if point is None:
            continue
        window = next((each for each in reversed(windows) if is_same(each[0].resets_at, point.resets_at)), None)
        # Only a reading that came with a request is news. An idle session repeats what it last heard.
        if window is None or (point.usd and point.used_percent <= window[-1].used_percent - _EARLY_RESET_POINTS):
            is_old_news = windows and not point.usd and point.resets_at < windows[-1][0].resets_at
            windows.insert(0 if is_old_news else len(windows), [point])
            continue
        level = point.used_percent
        if not point.usd or point.at - window[-1].at < IN_FLIGHT_SECONDS:
            level = max(level, window[-1].used_percent)
        window.append(Point(point.at, level, point.resets_at, point.session, point.usd, point.read_usd))
        if point.usd and window is not windows[-1]:
            windows = [*(each for each in windows if each is not window), window]
    return windows


def is_same(one_reset: float, other_reset: float) -> bool:
    return abs(one_reset - other_reset) < SAME_WINDOW_SECONDS


def _point(name: str, reading: PlanReading, price_table: PriceTable) -> Point | None:
    by_name = {
        "five_hour": (reading.used_percent, reading.resets_at),
        "seven_day": (reading.week_percent, reading.week_resets_at),
    }
    used_percent, resets_at = by_name.get(name, (0, 0))
    if resets_at <= reading.at:
        return None
    tariff = price_table.tariff(reading.model)
    read_usd = min(reading.usd, reading.read_tokens * tariff.base.read) if tariff else 0
    return Point(reading.at, used_percent, resets_at, reading.session, reading.usd, read_usd)
