"""Send the next prompt as it is."""

from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect:
    return MoveEffect(_requests, inputs.context, inputs.left_to_reread, None)


def _requests(biller: Biller) -> tuple[LabelledRequest, ...]:
    return (LabelledRequest(NEXT_REQUEST, biller.next_request()),)


CONTINUE = Move("continue", "Nothing, though a long context weakens answers.", _effect)
