"""When the automatic mode trims. The plugin and the simulation behind `tune` both go by these functions."""

from advisor.moves.move_prices import MovePrices
from advisor.moves.trim import TRIM

LEAST_REMOVED_WHEN_COLD = 20_000  # tokens
LEAST_REMOVED_WHEN_WARM = 60_000
FEWEST_REQUESTS_BETWEEN = 4  # a context that fills up sooner than this after a trim needs a summary
TOKENS_BETWEEN_CHECKS = 15_000  # in a turn; each check starts a process, so it is not made at every step
_MOST_REQUESTS_TO_REPAY = 30
# Claude Code aborts a turn if the context fills up within three requests of a compaction, three times running.
_FULLEST_AFTER = 0.75  # of the auto-compact trigger
_LEAST_REQUESTS_OF_ROOM = 10


def makes_room(prices: MovePrices) -> bool:
    """Whether a trim leaves the context far enough below the auto-compact trigger."""
    after = prices[TRIM].context_after
    trigger = prices.inputs.limits.compact_at
    if after is None:
        return False
    if trigger is None:
        return True
    requests_of_room = (trigger - after) / prices.inputs.estimates.growth
    return after <= _FULLEST_AFTER * trigger and requests_of_room >= _LEAST_REQUESTS_OF_ROOM


def removes_enough_when_cold(prices: MovePrices) -> bool:
    """A cold cache is written again anyway, so a trim only has to remove enough to be worth its lost thinking."""
    return prices.shed(TRIM) >= LEAST_REMOVED_WHEN_COLD


def pays_when_cold(prices: MovePrices) -> bool:
    cache = prices.inputs.cache
    if not cache.lost_history or cache.keeps_missing or not removes_enough_when_cold(prices):
        return False
    saving = prices.saving(TRIM)
    return saving is None or saving > 0


def pays_when_warm(prices: MovePrices) -> bool:
    """On a warm cache a trim pays for writing all that it keeps, so it must remove much and repay that soon."""
    requests_to_repay = prices.break_even(TRIM)
    if requests_to_repay is None or requests_to_repay > _MOST_REQUESTS_TO_REPAY:
        return False
    return prices.shed(TRIM) >= LEAST_REMOVED_WHEN_WARM and makes_room(prices)
