"""The compact move: have Claude summarise the conversation, and go on from the summary."""

from advisor.moves.actions import Compact
from advisor.moves.move import NEXT_REQUEST, LabelledRequest, Materials, Move, MoveEffect, Unavailable
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter


def _effect(inputs: PricingInputs, counter: TokenCounter, materials: Materials) -> MoveEffect | Unavailable:
    if not inputs.limits.can_compact:
        return Unavailable("DISABLE_COMPACT is set.")
    if inputs.reading.prefix.context is None:
        return Unavailable("There is nothing new to compact.")
    words_tokens = _tokens_of_user_words(inputs, materials)

    def requests(counter: TokenCounter) -> tuple[LabelledRequest, ...]:
        following = counter.fresh_request(counter.after_compaction + words_tokens, after_summary=True)
        return LabelledRequest("summary", counter.summary_request()), LabelledRequest(NEXT_REQUEST, following)

    action = Compact(materials.compact_instructions)
    return MoveEffect(requests, counter.after_compaction + words_tokens, inputs.estimates.reread, action)


def _tokens_of_user_words(inputs: PricingInputs, materials: Materials) -> int:
    """The plugin adds the user's own messages to the summary. A size learned in this session has them in it already."""
    if not materials.has_plugin or inputs.reading.learned.rebuilds:
        return 0
    return round(materials.user_words.size / inputs.chars_per_token)


COMPACT = Move(
    name="compact",
    loses="Exact wording, old results and some constraints.",
    effect=_effect,
    action_type=Compact,
    recovery="The transcript keeps it all, and Claude can search it.",
    forgets=2,
)
