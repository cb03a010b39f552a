"""Start a new conversation from a brief that quotes this one."""

from advisor.moves.actions import LoadBrief
from advisor.moves.clear import RESUME, fresh_start
from advisor.moves.move import Materials, Move, Plan, Unavailable
from advisor.pricing.bills import Biller
from advisor.pricing.inputs import PricingInputs


def _plan(inputs: PricingInputs, biller: Biller, materials: Materials) -> Plan | Unavailable:
    tokens = round(materials.brief.size / inputs.chars_per_token)
    return fresh_start(inputs, tokens, LoadBrief(materials.brief, materials.session_id))


HANDOFF = Move(
    "handoff",
    "Tool output, the text of files, and whatever the brief marks as cut.",
    _plan,
    RESUME,
    drops_running_work=True,
    suits="keeps less",
)
