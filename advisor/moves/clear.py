"""Start a new conversation."""

from advisor.moves.actions import Action, Clear
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller
from advisor.session.meter_reading import Prefix

RESUME = "/resume brings this conversation back."


def fresh_start(inputs: PricingInputs, carried: int, action: Action) -> MoveEffect | Unavailable:
    """`carried` tokens go along."""
    if not (inputs.reading.requests or inputs.reading.compactions):
        return Unavailable("The conversation is empty.")

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        return (LabelledRequest(NEXT_REQUEST, biller.fresh_request(biller.size_of(Prefix()) + carried)),)

    return MoveEffect(requests, inputs.estimates.likely.startup + carried, inputs.estimates.reread, action)


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect | Unavailable:
    return fresh_start(inputs, 0, Clear())


CLEAR = Move("clear", "The whole conversation.", _effect, Clear, RESUME, drops_running_work=True, suits="if done")
