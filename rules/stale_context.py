"""Much of the context is superseded reads and old command output.

Evidence: at least 40k tokens and 35% of the context are files that were read again since, or command and search
output more than 25 requests old.

What to do: a compaction sheds it. To get less of it, pipe long output through `tail`, and read parts of large files.

When it is wrong: the old output is still being referred to.
"""

from advisor import words
from advisor.advice.finding import Case, Finding

_TOKENS, _SHARE = 40_000, 0.35


def check(case: Case) -> Finding | None:
    stale, context = case.contents.stale_tokens, case.position.context
    if stale < max(_TOKENS, _SHARE * context):
        return None
    largest = [f"{item.name(case.session.home, 32)} {words.tokens(item.size)}" for item in case.contents.stale[:2]]
    each = "" if case.horizon is None else f", {words.usd(stale * case.horizon.carry(context))} a request"
    message = f"{words.tokens(stale)} of the context is stale{each}. Largest: {'; '.join(largest)}."
    return Finding(message, case.cost_of_keeping(stale))
