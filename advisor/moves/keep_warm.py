"""Ping the cache before each expiry: through a stated absence, or else once."""

from advisor import words
from advisor.moves.actions import Ping
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing import ping_costs
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect | Unavailable:
    ttl, reason = inputs.cache.ttl, ping_costs.why_unavailable(inputs)
    if reason or ttl is None:
        return Unavailable(reason or "")
    pings = ping_costs.pings_to_cover(inputs) or 1

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        all_pings = LabelledRequest(words.count(pings, "ping"), biller.ping(), pings)
        return all_pings, LabelledRequest(NEXT_REQUEST, biller.next_request())

    due = inputs.idle_compaction_at
    caveat = f"But Claude Code may compact it by itself at {words.clock(due)}, pinged or not." if due else ""
    return MoveEffect(requests, inputs.context, inputs.left_to_reread, Ping(), pings * ping_costs.period(ttl), caveat)


KEEP_WARM = Move("keep warm", "Nothing.", _effect, Ping)
