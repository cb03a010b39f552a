"""The prompt that asks the running session to write its own brief, and what sending that prompt would cost."""

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE

PROMPT = (
    "Write a handoff brief for a fresh session, without calling any tool. Give the goal, my constraints word for word, "
    "decisions and why, files changed, open tasks, the last failing command and its error, what is verified and what "
    "is not, dead ends to avoid, and the next step. Keep paths and commands exact."
)
_USUAL_BRIEF_TOKENS = 3_000  # Claude's brief is assumed to be this long if the user has set no budget.


def offer(advice: Advice, budget: int | None) -> str:
    """Says what a brief by Claude costs: one more request on the whole context, with the brief as its output."""
    inputs = advice.inputs
    request_usd = advice.prices[CONTINUE].usd
    if inputs.tariff is None or request_usd is None:
        return f"Having Claude write it takes one more request of {words.tokens(inputs.context)} tokens."
    brief_tokens = budget or _USUAL_BRIEF_TOKENS
    cost = words.usd(request_usd + brief_tokens * inputs.tariff.at(inputs.context).output)
    if inputs.cache.lost_history:
        return f"Having Claude write it now pays the cold price: about {cost}. The local brief is free."
    if inputs.cache.is_warm:
        return f"Having Claude write it costs about {cost} while the cache is warm."
    return f"Having Claude write it costs about {cost}."
