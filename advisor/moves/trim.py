"""Move old tool output to files and drop old thinking. Everything that was said stays, and no model is called."""

from advisor.moves.actions import Trim
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter

_LEAST_REMOVED = 2_000  # tokens
_COMMAND_TOKENS = 130  # Claude Code records the command that starts a trim in the conversation


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    choice = materials.trim
    if not materials.has_plugin:
        return Unavailable("Only the plugin can trim, and it is not connected.")
    if not inputs.limits.can_compact:
        return Unavailable("DISABLE_COMPACT is set, and that stops a trim too.")
    if inputs.reading.prefix.context is None or choice.removed_tokens < _LEAST_REMOVED:
        return Unavailable("There is no old tool output or thinking to trim.")
    removed = choice.removed_tokens - _COMMAND_TOKENS

    def requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
        # An edit near the start of a conversation makes the API write all that is kept to the cache again.
        return (LabelledRequest(NEXT_REQUEST, counter.fresh_request(counter.context - removed)),)

    reread = inputs.left_to_reread + choice.reread_tokens
    return MoveEffect(requests, inputs.context - removed, reread, Trim())


TRIM = Move(
    "trim",
    "Claude's old thinking. Old tool output moves to files that it can read.",
    _effect,
    Trim,
    recovery="The transcript keeps it all.",
    recovery_by_undo="Undo brings the conversation back as it was.",
    forgets=1,
)
