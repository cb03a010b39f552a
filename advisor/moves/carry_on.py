"""The continue move: send the next prompt and change nothing."""

from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect:
    return MoveEffect(_requests, context_after=inputs.context, reread=inputs.left_to_reread, action=None)


def _requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
    return (LabelledRequest(NEXT_REQUEST, counter.next_request()),)


CONTINUE = Move(name="continue", loses="Nothing, though a long context weakens answers.", effect=_effect)
