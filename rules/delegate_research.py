"""A long run of reading and searching is filling the main conversation.

Evidence: 12 or more reads and searches in this turn with no edit or subagent among them, adding at least 25k tokens.

What to do: ask for a subagent to do such research, so that only its answer stays. Ask side questions with `/btw`.

When it is wrong: the files are about to be edited, and would have to be read here anyway.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_LEAST_CALLS = 12
_LEAST_TOKENS = 25_000


def check(context: RuleContext) -> Finding | None:
    calls = context.facts.research_calls
    added = context.facts.research_tokens
    if calls < _LEAST_CALLS or added < _LEAST_TOKENS:
        return None
    message = (
        f"{calls} reads and searches added about {words.tokens(added)}. "
        "A subagent would return only the answer; /btw suits side questions."
    )
    return Finding(message, context.prices.cost_of_keeping(added))
