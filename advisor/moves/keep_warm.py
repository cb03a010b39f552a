"""Ping the cache before each expiry: through a stated absence, or else once."""

from advisor import words
from advisor.moves.actions import Ping
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, Plan, Unavailable
from advisor.pricing import away
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan | Unavailable:
    ttl, reason = inputs.cache.ttl, away.why_unavailable(inputs)
    if reason or ttl is None:
        return Unavailable(reason or "")
    pings = away.pings_to_cover(inputs) or 1

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        all_pings = LabelledRequest(words.count(pings, "ping"), biller.ping(), pings)
        return all_pings, LabelledRequest(NEXT_REQUEST, biller.next_request())

    due = inputs.idle_compaction_at
    caveat = f"But Claude Code may compact it by itself at {words.clock(due)}, pinged or not." if due else ""
    return Plan(requests, inputs.context, inputs.left_to_reread, Ping(), pings * away.period(ttl), caveat)


KEEP_WARM = Move("keep warm", "Nothing.", _plan, Ping)
