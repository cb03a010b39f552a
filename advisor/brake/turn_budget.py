"""The pause at a turn's budget. The plugin counts by Claude Code's own cost figure, which no file lags behind."""

from advisor import words
from advisor.advice.advice import Advice
from advisor.brake import pauses
from advisor.claude.plugin_heartbeat import PauseAnswer
from advisor.config import Config
from advisor.moves.trim import TRIM
from advisor.plugin_link.protocol import BrakeCheck, BrakeVerdict
from advisor.trim import on_compaction, when_to_trim

_WORKERS_NAMED = 4


def in_client_dollars(config: Config) -> float | None:
    if not config.brake.turn_usd:
        return None
    return config.brake.turn_usd / config.price_multiplier


def verdict(advice: Advice, check: BrakeCheck, config: Config) -> BrakeVerdict:
    """Raises OSError."""
    budget = words.usd(config.brake.turn_usd)
    spent = words.usd(check.turn_usd * config.price_multiplier)
    options: dict[PauseAnswer, str] = {"go on": f"Go on for another {budget}"}
    if on_compaction.can_trim_before_a_request(advice) and when_to_trim.removes_enough_when_cold(advice.prices):
        sizes = f"{words.tokens(advice.inputs.context)} to {words.tokens(advice.prices[TRIM].context_after)}"
        options["trim and go on"] = f"Trim {sizes} for {words.usd(advice.prices[TRIM].usd)}, and go on"
    options["stop"] = "Stop"
    pause = pauses.new(
        "budget",
        agent=None,
        title=f"this turn has cost {spent}",
        text=f"This turn has cost {spent}, and its budget is {budget}. {_on_what(advice)}".strip(),
        options=options,
        for_claude=f"The user's budget stopped all work, subagents included, at {spent}. That work is unfinished.",
    )
    return BrakeVerdict(pause=pause)


def _on_what(advice: Advice) -> str:
    turn = advice.turn_spend
    if turn is None:
        return ""
    parts = []
    for worker in sorted(turn.workers, key=lambda each: -each.usd)[:_WORKERS_NAMED]:
        name = f'"{words.one_line(worker.title, 40)}"' if worker.agent_id else "the main conversation"
        repeats = f" ({worker.loop.calls} repeated calls)" if worker.loop else ""
        parts.append(f"{words.usd(worker.usd)} on {name}{repeats}")
    if turn.finished_agents:
        parts.append(f"{words.usd(turn.finished_usd)} on {words.count(turn.finished_agents, 'finished subagent')}")
    return f"The transcript shows {', '.join(parts)}."
