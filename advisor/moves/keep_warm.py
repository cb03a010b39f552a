"""The keep-warm move: ping the cache before each expiry until the user is due back, or through a usual break."""

import math

from advisor import words
from advisor.keep_warm import ping_costs
from advisor.moves.actions import Ping
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter

# If the user has not said when they will be back, the plugin's pings are priced for a break this long.
_USUAL_BREAK_SECONDS = 30 * 60


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    ttl = inputs.cache.ttl
    reason = ping_costs.why_unavailable(inputs)
    if reason or ttl is None:
        return Unavailable(reason or "")
    period = ping_costs.period(ttl)
    pings = ping_costs.pings_to_cover(inputs) or 1
    share_sent = 1.0
    if materials.has_plugin and inputs.choices.away_until is None:
        pings = max(1, math.ceil((_USUAL_BREAK_SECONDS - ttl) / period))
        share_sent = (1 + sum(_chance_still_away(inputs, sent * period) for sent in range(1, pings))) / pings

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
        extends_cache=pings * period,
        share_sent=share_sent,
        caveat=caveat,
    )


def _chance_still_away(inputs: PricingInputs, seconds_past_expiry: float) -> float:
    return 1 - inputs.return_chance * inputs.reply_chance_with(seconds_past_expiry)


KEEP_WARM = Move(name="keep warm", loses="Nothing.", effect=_effect, action_type=Ping)
