"""On a cold cache, a fresh session with a brief beats both continuing and compacting.

Evidence: a cold cache, a turn that finished, a saving of `advice.handoff_margin_usd` over compacting, and 100k of
context or `advice.handoff_min_tokens`. Unless you set that, it also takes the place of a cold compaction at any size.

What to do: hand off. The brief is quoted from the transcript, so writing it costs no tokens.

When it is wrong: the next step depends on tool output that no reply mentions. A compaction keeps more of that.
"""

from advisor import words
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.rules.contract import Finding, RuleContext

_LEAST_CONTEXT = 100_000


def check(context: RuleContext) -> Finding | None:
    prices = context.prices
    # In the middle of a turn the work lies in tool output, which a summary keeps and a brief does not.
    if not context.inputs.cache.lost_history or context.facts.ending != "finished" or not _is_large_enough(context):
        return None
    if not context.is_worth_a_reset(HANDOFF):
        return None
    margin = prices.saving(HANDOFF, over=COMPACT)
    if margin is not None and margin < context.advice.handoff_margin_usd:
        return None

    if prices[CONTINUE].usd is None:
        message = f"A new session that quotes this one is {words.tokens(prices.shed(HANDOFF))} smaller."
    else:
        message = (
            f"A new session that quotes this one costs {words.usd(prices[HANDOFF].usd)}, "
            f"against {words.usd(prices[CONTINUE].usd)} to continue."
        )
    return Finding(message, prices.saving(HANDOFF), about=HANDOFF, grounds="saving")


def _is_large_enough(context: RuleContext) -> bool:
    inputs = context.inputs
    least = context.advice.handoff_min_tokens
    if least is not None:
        return inputs.context >= least
    return inputs.context >= _LEAST_CONTEXT or context.is_worth_a_reset(COMPACT)
