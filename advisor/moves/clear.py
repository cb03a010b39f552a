"""The clear move: start a new, empty conversation."""

from advisor.moves.actions import Action, Clear
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller
from advisor.session.meter_reading import Prefix

RESUME = "/resume brings this conversation back."


def fresh_start(inputs: PricingInputs, carried: int, action: Action) -> MoveEffect | Unavailable:
    """The effect of starting a new conversation that opens with `carried` tokens from the old one."""
    if not (inputs.reading.requests or inputs.reading.compactions):
        return Unavailable("The conversation is empty.")

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        context = biller.size_of(Prefix()) + carried
        return (LabelledRequest(NEXT_REQUEST, biller.fresh_request(context)),)

    context_after = inputs.estimates.likely.startup + carried
    return MoveEffect(requests, context_after=context_after, reread=inputs.estimates.reread, action=action)


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect | Unavailable:
    return fresh_start(inputs, carried=0, action=Clear())


CLEAR = Move(
    name="clear",
    loses="The whole conversation.",
    effect=_effect,
    action_type=Clear,
    recovery=RESUME,
    drops_running_work=True,
    suits="if done",
)
