"""The other way to get a brief: ask the running session for one, while that is cheap."""

from advisor.pricing.moves import Move
from advisor.pricing.position import Position

PROMPT = (
    "Write a handoff brief for a fresh session, without calling any tool. Give the goal, my constraints word for word, "
    "decisions and why, files changed, open tasks, the last failing command and its error, what is verified and what "
    "is not, dead ends to avoid, and the next step. Keep paths and commands exact."
)


def price(position: Position, carry_on: Move, brief_tokens: int) -> float | None:
    """One more request on the whole context, with the brief as its output."""
    if position.tariff is None or carry_on.usd is None:
        return None
    return carry_on.usd + brief_tokens * position.tariff.at(position.context).output
