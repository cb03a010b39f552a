"""Stops an automatic mode that does not help on this machine. No test can try the live API, so each user's does."""

from advisor import words
from advisor.automatic import modes
from advisor.config import Setup
from advisor.moves.actions import Ping
from advisor.plugin_link import mailbox, outcomes

_RECENT_PINGS = 10


def stop_what_does_not_help(setup: Setup, now: float) -> str | None:
    """Gives what to tell the user, if a mode has just been stopped. Raises OSError."""
    return _stop_if_pings_miss(setup, now)


def _stop_if_pings_miss(setup: Setup, now: float) -> str | None:
    """Any cache is dropped early now and then, so one miss is forgiven once a ping has hit."""
    if not setup.config.away.automatic:
        return None
    answers = mailbox.answers_since(modes.record_of("keeping warm").since)
    pings = [each for each in outcomes.of_answers(answers, setup.price_table) if each.action_type is Ping]
    billed = [each for each in pings if each.tokens][-_RECENT_PINGS:]
    misses = [each for each in billed if each.fell_short]
    if not misses or (len(misses) == 1 and len(billed) > 1):
        return None
    cost = words.usd(outcomes.spent(misses))
    reason = f"{len(misses)} of the last {words.count(len(billed), 'ping')} missed the cache, which cost {cost}"
    return modes.stop("keeping warm", reason, now)
