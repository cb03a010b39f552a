"""The other way to get a brief: ask the running session for one, while that is cheap."""

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE

PROMPT = (
    "Write a handoff brief for a fresh session, without calling any tool. Give the goal, my constraints word for word, "
    "decisions and why, files changed, open tasks, the last failing command and its error, what is verified and what "
    "is not, dead ends to avoid, and the next step. Keep paths and commands exact."
)
_TOKENS = 3_000  # what Claude writes, where no budget is stated


def offer(advice: Advice, budget: int | None) -> str:
    """Its price is one more request on the whole context, with the brief as output."""
    inputs, carry_on, brief_tokens = advice.inputs, advice.prices[CONTINUE], budget or _TOKENS
    if inputs.tariff is None or carry_on.usd is None:
        return f"Having Claude write it takes one more request of {words.tokens(inputs.context)} tokens."
    cost = words.usd(carry_on.usd + brief_tokens * inputs.tariff.at(inputs.context).output)
    if inputs.cache.lost_history:
        return f"Having Claude write it now pays the cold price: about {cost}. The local brief is free."
    return f"Having Claude write it costs about {cost}{' while the cache is warm' if inputs.cache.is_warm else ''}."
