"""The line on the user's return: what keeping warm spent, and what it saved."""

from collections.abc import Sequence
from itertools import pairwise

from advisor import words
from advisor.acting.absence import Keeping
from advisor.session.clock import WHOLE_READ
from advisor.session.history import Request


def summary(keeping: Keeping, requests: Sequence[Request], ttl: int) -> str | None:
    """`requests` end with the first one after the return. A saving is claimed only where its bill shows a hit."""
    pings, compaction = keeping.pings, keeping.compaction
    spent = f"{words.count(len(pings), 'ping')} cost {words.usd(keeping.spent_usd)}"
    if compaction:
        compacted = f"it was compacted, still warm, for {words.usd(compaction.billed_usd)}"
        spent = f"{spent}, then {compacted}" if pings else compacted
        rewrite = words.usd(keeping.absence.cold_extra_usd)
        return f"While you were away, {spent}. Uncompacted, a cold return would have added about {rewrite}."
    if not pings:
        return None
    pauses = [
        (before, after)
        for before, after in pairwise(requests)
        if before.start and after.start and any(before.start < ping.at < after.start for ping in pings)
    ]
    long = [(before, after) for before, after in pauses if (after.start or 0) - (before.start or 0) >= ttl]
    hits = sum(after.usage.tokens.read >= WHOLE_READ * before.usage.tokens.cached for before, after in long)
    if hits:
        spared = hits * keeping.absence.cold_extra_usd
        net = words.usd(spared - keeping.spent_usd)
        return f"While you were away, {spent} and spared a rewrite of about {words.usd(spared)}: {net} saved."
    if not pauses:
        return f"While you were away, {spent}. No reply has shown what that saved."
    cause = "the cache was lost all the same" if long else "you were back before it would have expired"
    return f"While you were away, {spent} and saved nothing: {cause}."
