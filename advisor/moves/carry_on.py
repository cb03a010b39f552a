"""Send the next prompt as it is."""

from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, Plan
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan:
    return Plan(_requests, inputs.context, inputs.left_to_reread, None)


def _requests(biller: Biller) -> tuple[LabelledRequest, ...]:
    return (LabelledRequest(NEXT_REQUEST, biller.next_request()),)


CONTINUE = Move("continue", "Nothing, though a long context weakens answers.", _plan)
