"""Have Claude summarise the conversation, and go on from the summary."""

from advisor.moves.actions import Compact
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, Plan, Unavailable
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan | Unavailable:
    if not inputs.limits.can_compact:
        return Unavailable("DISABLE_COMPACT is set.")
    if inputs.reading.prefix.context is None:
        return Unavailable("There is nothing new to compact.")
    action = Compact(materials.compact_instructions)
    return Plan(_requests, biller.after_compaction, inputs.estimates.reread, action)


def _requests(biller: Biller) -> tuple[LabelledRequest, ...]:
    following = biller.fresh_request(biller.after_compaction, after_summary=True)
    return LabelledRequest("summary", biller.summary_request()), LabelledRequest(NEXT_REQUEST, following)


COMPACT = Move(
    "compact",
    "Exact wording, old results and some constraints.",
    _plan,
    Compact,
    recovery="The transcript keeps it all, and Claude can search it.",
)
