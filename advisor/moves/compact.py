"""The compact move: have Claude summarise the conversation, and go on from the summary."""

from advisor.moves.actions import Compact
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect | Unavailable:
    if not inputs.limits.can_compact:
        return Unavailable("DISABLE_COMPACT is set.")
    if inputs.reading.prefix.context is None:
        return Unavailable("There is nothing new to compact.")
    action = Compact(materials.compact_instructions)
    return MoveEffect(_requests, context_after=biller.after_compaction, reread=inputs.estimates.reread, action=action)


def _requests(biller: Biller) -> tuple[LabelledRequest, ...]:
    following = biller.fresh_request(biller.after_compaction, after_summary=True)
    return LabelledRequest("summary", biller.summary_request()), LabelledRequest(NEXT_REQUEST, following)


COMPACT = Move(
    name="compact",
    loses="Exact wording, old results and some constraints.",
    effect=_effect,
    action_type=Compact,
    recovery="The transcript keeps it all, and Claude can search it.",
)
