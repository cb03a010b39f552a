"""A long run of reading and searching is filling the main conversation.

Evidence: 12 or more reads and searches in this turn with no edit or subagent among them, adding at least 25k tokens.

What to do: ask for a subagent to do such research, so that only its answer stays. Ask side questions with `/btw`.

When it is wrong: the files are about to be edited, and would have to be read here anyway.
"""

from advisor import words
from advisor.advice.finding import Case, Finding

_CALLS, _TOKENS = 12, 25_000


def check(case: Case) -> Finding | None:
    work = case.session.work
    added = work.research_chars / case.session.meter.chars_per_token
    if work.research_streak < _CALLS or added < _TOKENS or case.turns[-1] is not work.turn:
        return None
    message = (
        f"{work.research_streak} reads and searches added about {words.tokens(added)}. "
        "A subagent would return only the answer; /btw suits side questions."
    )
    return Finding(message, case.cost_of_keeping(added))
