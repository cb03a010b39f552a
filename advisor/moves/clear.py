"""The clear move: start a new, empty conversation."""

from advisor.moves.actions import Action, Clear
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter
from advisor.session.meter.meter_reading import Prefix

RESUME = "/resume brings this conversation back."
UNDO_OR_RESUME = f"Undo or {RESUME}"


def fresh_start(inputs: PricingInputs, materials: Materials, carried: int, action: Action) -> MoveEffect | Unavailable:
    """The effect of starting a new conversation that opens with `carried` tokens from the old one."""
    if not (inputs.reading.requests or inputs.reading.compactions):
        return Unavailable("The conversation is empty.")
    if materials.host and materials.has_plugin:
        return Unavailable(f"The plugin could not bring this conversation back in {materials.host}.")

    def requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
        context = counter.size_of(Prefix()) + carried
        return (LabelledRequest(NEXT_REQUEST, counter.fresh_request(context)),)

    context_after = inputs.estimates.likely.startup + carried
    return MoveEffect(requests, context_after=context_after, reread=inputs.estimates.reread, action=action)


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    return fresh_start(inputs, materials, carried=0, action=Clear())


CLEAR = Move(
    name="clear",
    loses="The whole conversation.",
    effect=_effect,
    action_type=Clear,
    recovery=RESUME,
    recovery_by_undo=UNDO_OR_RESUME,
    forgets=4,
    drops_running_work=True,
    short_note="if done",
)
