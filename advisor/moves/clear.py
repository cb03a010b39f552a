"""Start a new conversation."""

from advisor.moves.actions import Action, Clear
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, Plan, Unavailable
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs
from advisor.session.meter_reading import Prefix

RESUME = "/resume brings this conversation back."


def fresh_start(inputs: PricingInputs, carried: int, action: Action) -> Plan | Unavailable:
    """`carried` tokens go along."""
    if not (inputs.reading.requests or inputs.reading.compactions):
        return Unavailable("The conversation is empty.")

    def requests(biller: Biller) -> tuple[LabelledRequest, ...]:
        return (LabelledRequest(NEXT_REQUEST, biller.fresh_request(biller.size_of(Prefix()) + carried)),)

    return Plan(requests, inputs.estimates.likely.startup + carried, inputs.estimates.reread, action)


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan | Unavailable:
    return fresh_start(inputs, 0, Clear())


CLEAR = Move("clear", "The whole conversation.", _plan, Clear, RESUME, drops_running_work=True, suits="if done")
