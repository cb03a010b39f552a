"""The handoff move: start a new conversation from a brief that quotes the current one."""

from advisor.moves.actions import Handoff
from advisor.moves.clear import RESUME, UNDO_OR_RESUME, fresh_start
from advisor.moves.move import Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    brief_tokens = round(materials.brief.size / inputs.chars_per_token)
    return fresh_start(inputs, materials, carried=brief_tokens, action=Handoff(materials.session_id))


HANDOFF = Move(
    name="handoff",
    loses="Tool output, the text of files, and whatever the brief marks as cut.",
    effect=_effect,
    action_type=Handoff,
    recovery=RESUME,
    recovery_by_undo=UNDO_OR_RESUME,
    forgets=3,
    drops_running_work=True,
    short_note="forgets",
)
