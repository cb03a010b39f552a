"""The line shown when the user returns: what keeping warm spent, and what it saved."""

from itertools import pairwise

from advisor import words
from advisor.history.account import ping_effect
from advisor.history.account.account_entries import saved_or_lost
from advisor.history.account.ping_effect import PingEffect
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.plugin_link import outcomes
from advisor.pricing.price_table import PriceTable
from advisor.session.session import Session


def summary(status: KeepWarmStatus, session: Session, ttl: int, price_table: PriceTable) -> str | None:
    """A saving is claimed only where the first bill after the return shows a hit."""
    pings_usd = outcomes.spent(status.pings)
    spent = f"{words.count(len(status.pings), 'ping')} cost {words.usd(pings_usd)}"
    if status.compaction:
        done = f"it was compacted, still warm, for {words.usd(status.compaction.billed_usd)}"
        if status.pings:
            done = f"{spent}, then {done}"
        rewrite = words.usd(status.run.cold_extra_usd)
        return f"While you were away, {done}. Uncompacted, a cold return would have added about {rewrite}."
    if not status.pings:
        return None

    effects = _effects(status, session, ttl, price_table)
    if not effects:
        return f"While you were away, {spent}. No reply has shown what that saved."
    spared_usd = sum(effect.spared_usd or 0 for effect in effects)
    note = max(effects, key=lambda effect: effect.spared_usd or 0).note
    return f"While you were away, {spent}, and {saved_or_lost(spared_usd - pings_usd)}: {note}."


def _effects(status: KeepWarmStatus, session: Session, ttl: int, price_table: PriceTable) -> list[PingEffect]:
    """One for each pause between two requests that held a ping."""
    learned = session.meter.learner.learned
    effects = []
    for before, after in pairwise(session.meter.requests):
        if before.start and after.start and any(before.start < ping.at < after.start for ping in status.pings):
            seconds = after.start - before.start
            effects.append(ping_effect.of_pause(before.usage, after.usage, seconds, ttl, learned, price_table))
    return effects
