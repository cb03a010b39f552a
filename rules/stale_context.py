"""Much of the context is superseded reads and old command output.

Evidence: at least 40k tokens and 35% of the context are files that were read again since, or command and search
output more than 25 requests old.

What to do: a trim or a compaction removes it. To get less of it, pipe long output through `tail`, and read parts of
large files.

When it is wrong: the old output is still being referred to.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_LEAST_TOKENS = 40_000
_LEAST_SHARE = 0.35


def check(context: RuleContext) -> Finding | None:
    contents = context.facts.contents
    home = context.facts.home
    stale = contents.stale_tokens
    if stale < max(_LEAST_TOKENS, _LEAST_SHARE * context.inputs.context):
        return None
    largest = [f"{item.name(home, 32)} {words.tokens(item.size)}" for item in contents.stale[:2]]
    message = (
        f"{words.tokens(stale)} of the context is old output, led by {'; '.join(largest)}. "
        "Ask Claude to shorten long output and to read only parts of large files."
    )
    return Finding(message, context.prices.cost_of_keeping(stale), ends_with_a_reset=True)
