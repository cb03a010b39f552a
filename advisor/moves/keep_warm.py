"""The keep-warm move: ping the cache before each expiry until the user is due back, or once if they gave no time."""

from advisor import words
from advisor.keep_warm import ping_costs
from advisor.moves.actions import Ping
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    ttl = inputs.cache.ttl
    reason = ping_costs.why_unavailable(inputs)
    if reason or ttl is None:
        return Unavailable(reason or "")
    pings = ping_costs.pings_to_cover(inputs) or 1

    def requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
        all_pings = LabelledRequest(words.count(pings, "ping"), counter.ping(), pings)
        return all_pings, LabelledRequest(NEXT_REQUEST, counter.next_request())

    caveat = ""
    if inputs.idle_compaction_at:
        caveat = f"But Claude Code may compact it by itself at {words.clock(inputs.idle_compaction_at)}, pinged or not."
    return MoveEffect(
        requests,
        context_after=inputs.context,
        reread=inputs.left_to_reread,
        action=Ping(),
        extends_cache=pings * ping_costs.period(ttl),
        caveat=caveat,
    )


KEEP_WARM = Move(name="keep warm", loses="Nothing.", effect=_effect, action_type=Ping)
