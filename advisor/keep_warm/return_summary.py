"""The line shown when the user returns: what keeping warm spent, and what it saved."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from advisor import words
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.plugin_link import outcomes
from advisor.session.history_records import Request
from advisor.session.meter.cache_clock import WHOLE_READ


class _Pause(Struct, frozen=True):
    seconds: float
    ended_in_a_hit: bool


def summary(status: KeepWarmStatus, requests: Sequence[Request], ttl: int) -> str | None:
    """`requests` end with the first one after the return. A saving is claimed only where its bill shows a hit."""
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

    pauses = _pinged_pauses(status, requests)
    if not pauses:
        return f"While you were away, {spent}. No reply has shown what that saved."
    long_pauses = [pause for pause in pauses if pause.seconds >= ttl]
    if not long_pauses:
        return f"While you were away, {spent} and saved nothing: you were back before it would have expired."
    hits = sum(pause.ended_in_a_hit for pause in long_pauses)
    if not hits:
        return f"While you were away, {spent} and saved nothing: the cache was lost all the same."
    spared_usd = hits * status.run.cold_extra_usd
    net = words.usd(spared_usd - pings_usd)
    return f"While you were away, {spent} and spared a rewrite of about {words.usd(spared_usd)}: {net} saved."


def _pinged_pauses(status: KeepWarmStatus, requests: Sequence[Request]) -> list[_Pause]:
    pauses = []
    for before, after in pairwise(requests):
        if before.start and after.start and any(before.start < ping.at < after.start for ping in status.pings):
            is_hit = after.usage.tokens.read >= WHOLE_READ * before.usage.tokens.cached
            pauses.append(_Pause(after.start - before.start, is_hit))
    return pauses
