"""Start a new conversation from a brief that quotes this one."""

from advisor.moves.actions import Handoff
from advisor.moves.clear import RESUME, fresh_start
from advisor.moves.move import Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller


def _effect(inputs: PricingInputs, biller: Biller, materials: Materials) -> MoveEffect | Unavailable:
    tokens = round(materials.brief.size / inputs.chars_per_token)
    return fresh_start(inputs, tokens, Handoff(materials.session_id, materials.title))


HANDOFF = Move(
    "handoff",
    "Tool output, the text of files, and whatever the brief marks as cut.",
    _effect,
    Handoff,
    RESUME,
    drops_running_work=True,
    suits="keeps less",
)
