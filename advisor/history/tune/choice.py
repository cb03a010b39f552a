"""Chooses a set-up: the standard one for the user's billing, unless their own sessions clearly favour another.

A few weeks of sessions predict the next few badly, so the best replay is a worse guide than the standard set-up.
"""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from advisor.history.replay.world import Bill
from advisor.history.tune import setups
from advisor.history.tune.setups import Changes
from advisor.history.tune.trials import Option, Trials
from advisor.setup import tune_overrides

FEWEST_SESSIONS = 5
FEWEST_REQUESTS = 300
LEAST_GAIN_SHARE = 0.03  # A smaller gain is within what the simulation's assumptions could explain.
SUMMARY_USD = 0.50  # What a summary's wait and lost detail count for in the choice. It is part of no figure.
_LEAST_STANDARD_ERRORS = 2  # A gain that comes from one or two sessions is unlikely to be repeated.


def is_too_short(sessions: int, requests: int) -> bool:
    return sessions < FEWEST_SESSIONS or requests < FEWEST_REQUESTS


def choose(trials: Trials) -> tuple[Option, list[Option]]:
    """The choice, and all that was weighed, with the standard set-up first. A choice can have no changes."""
    billing = trials.world.billing
    wanted = [setups.standard(billing), Changes(), *setups.rivals(billing, trials.present)]
    weighed = trials.options(_possible(each, trials) for each in wanted)
    standard = weighed[0]
    if is_too_short(len(trials.workload.traces), trials.workload.requests):
        return standard, weighed

    better = [each for each in weighed if _is_clearly_better(each, standard)]
    chosen = min(better, key=lambda each: _burden(each.bill), default=standard)
    if chosen.saving_usd >= 0:
        return chosen, weighed
    # A set-up that would have lost money is never recommended. Trimming a cold cache stakes nothing.
    fallbacks = trials.options([_possible(Changes(trims="cold"), trials), Changes()])
    return max(fallbacks, key=lambda each: each.saving_usd), weighed + fallbacks


def best_without_plugin(options: Sequence[Option]) -> Option | None:
    plain = [each for each in options if not each.changes.needs_plugin and each.saving_share >= LEAST_GAIN_SHARE]
    return min(plain, key=lambda each: _burden(each.bill), default=None)


def _possible(changes: Changes, trials: Trials) -> Changes:
    """The changes, less those that are in force, would be overridden, or would undo a stricter setting."""

    def is_overridden(part: Changes) -> bool:
        return bool(tune_overrides.of(part, trials.world.settings, trials.world.setup.config))

    changes = trials.not_in_force(changes)
    if changes.window and (changes.window > (trials.present_window or 0) or is_overridden(Changes(changes.window))):
        changes = replace(changes, window=None)
    if is_overridden(Changes(ttl=changes.ttl)):
        changes = replace(changes, ttl=None)
    if trials.present.trims == "always" or is_overridden(Changes(trims=changes.trims)):
        changes = replace(changes, trims=None)
    return changes


def _burden(bill: Bill) -> float:
    return bill.cost + SUMMARY_USD * bill.summaries


def _is_clearly_better(rival: Option, standard: Option) -> bool:
    gains = [_burden(own) - _burden(other) for own, other in zip(standard.by_session, rival.by_session, strict=True)]
    total = sum(gains)
    mean = total / len(gains)
    variance = sum((gain - mean) ** 2 for gain in gains) / (len(gains) - 1)
    standard_error = math.sqrt(variance * len(gains))
    return total > LEAST_GAIN_SHARE * standard.bill.cost and total >= _LEAST_STANDARD_ERRORS * standard_error
