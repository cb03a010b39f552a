"""The other way to get a brief: ask the running session for one, while that is cheap."""

from advisor import words
from advisor.pricing.moves import Move
from advisor.pricing.position import Position

PROMPT = (
    "Write a handoff brief for a fresh session, without calling any tool. Give the goal, my constraints word for word, "
    "decisions and why, files changed, open tasks, the last failing command and its error, what is verified and what "
    "is not, dead ends to avoid, and the next step. Keep paths and commands exact."
)


def offer(position: Position, carry_on: Move, brief_tokens: int) -> str:
    """Its price is one more request on the whole context, with the brief as output."""
    if position.tariff is None or carry_on.usd is None:
        return f"Having Claude write it takes one more request of {words.tokens(position.context)} tokens."
    cost = words.usd(carry_on.usd + brief_tokens * position.tariff.at(position.context).output)
    if position.cache.lost_history:
        return f"Having Claude write it now pays the cold price: about {cost}. The local brief is free."
    return f"Having Claude write it costs about {cost}{' while the cache is warm' * position.cache.is_warm}."
