"""Stops an automatic mode that does not help on this machine. No test can try the live API, so each user's does."""

from advisor import words
from advisor.automatic import modes
from advisor.automatic.modes import Mode
from advisor.config import Setup
from advisor.moves.actions import Ping
from advisor.plugin_link import mailbox, outcomes
from advisor.store import records

_RECENT_PINGS = 10
_AUDIT_SECONDS = 3_600
# A trim should nearly always pay. Pings are a bet that most pauses lose and a few win, so it takes more to judge them.
_FEWEST_TO_JUDGE: dict[Mode, int] = {"trimming": 4, "keeping warm": 20}
_LEAST_LOSS_USD: dict[Mode, float] = {"trimming": 0.25, "keeping warm": 1.00}


def stop_what_does_not_help(setup: Setup, now: float, is_idle: bool) -> str | None:
    """Gives what to tell the user, if a mode has just been stopped. Raises OSError."""
    notices = [_stop_if_pings_miss(setup, now)]
    config = setup.config
    is_on: dict[Mode, bool] = {"trimming": config.trim.automatic != "off", "keeping warm": config.away.automatic}
    # The account reads other sessions too, so one session at a time does it, while nobody waits for it.
    if is_idle and any(is_on.values()) and records.STOPPED.claim(f"audit-{now // _AUDIT_SECONDS:.0f}"):
        notices += [_stop_if_it_loses(mode, setup, now) for mode in modes.MODES if is_on[mode]]
    return " ".join(filter(None, notices)) or None


def _stop_if_it_loses(mode: Mode, setup: Setup, now: float) -> str | None:
    from advisor.history.account import account  # slow to import, and needed once an hour

    record = modes.record_of(mode)
    if record.stopped:
        return None
    fewest = _FEWEST_TO_JUDGE[mode]
    latest = account.latest_automatic(setup, "trim" if mode == "trimming" else "ping", 2 * fewest, now, record.since)
    nets = [entry.net_usd for entry in latest if entry.is_settled and entry.net_usd is not None]
    if len(nets) < fewest or sum(nets) > -_LEAST_LOSS_USD[mode]:
        return None
    return modes.stop(mode, f"it lost about {words.usd(-sum(nets))} over its last {len(nets)} uses", now)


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
