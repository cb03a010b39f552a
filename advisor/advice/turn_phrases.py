"""What the turn in progress is spending, in words."""

from typing import NamedTuple

from advisor import words
from advisor.advice.advice import Advice
from advisor.advice.turn_spend import Worker


class TurnRow(NamedTuple):
    name: str
    cost: str
    rate: str
    is_looping: bool = False


def in_one_line(advice: Advice) -> str:
    """It is empty unless Claude or one of its agents is at work."""
    spent = advice.turn_spend
    if spent is None or not spent.usd:
        return ""
    text = f"This turn: {words.usd(spent.usd)}{_age(spent.seconds, ' in ')}"
    if len(spent.workers) > 1:
        text += f", with {words.count(len(spent.workers) - 1, 'agent')} running"
    rate = _rate(advice, spent.usd_per_minute)
    if rate:
        text += f", lately {rate}"
    return text


def rows(advice: Advice, most_workers: int | None = None) -> list[TurnRow]:
    """The whole turn, and then its parts, if it has agents. The parts add up to the whole."""
    spent = advice.turn_spend
    if spent is None or not spent.usd:
        return []
    whole = TurnRow(f"this turn{_age(spent.seconds, ', ')}", words.usd(spent.usd), _rate(advice, spent.usd_per_minute))
    if len(spent.workers) == 1 and not spent.finished_agents:
        return [whole]

    # A loop, and then whoever has spent most, must stay in sight when there is not room for all.
    by_importance = sorted(spent.workers, key=lambda worker: (worker.loop is None, -worker.usd))
    shown = by_importance[:most_workers]
    if len(by_importance) == len(shown) + 1 and not spent.finished_agents:
        shown = by_importance  # A row that says "1 more" could as well show it.
    left_out = by_importance[len(shown) :]
    parts = [_row(advice, worker) for worker in spent.workers if worker in shown]
    if left_out or spent.finished_agents:
        counts = {"more": len(left_out), "finished": spent.finished_agents}
        name = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
        parts.append(TurnRow(name, words.usd(spent.finished_usd + sum(worker.usd for worker in left_out)), ""))
    return [whole, *parts]


def _age(seconds: float, lead: str) -> str:
    """Seconds are not shown, because the figure is not renewed that often."""
    return f"{lead}{words.span(seconds)}" if seconds >= 60 else ""


def _row(advice: Advice, worker: Worker) -> TurnRow:
    name = words.one_line(worker.title, 60)
    if worker.loop:
        name = f"{worker.loop.calls} repeats: {name}"
    return TurnRow(name, words.usd(worker.usd), _rate(advice, worker.usd_per_minute), worker.loop is not None)


def _rate(advice: Advice, usd_per_minute: float | None) -> str:
    has_agents = advice.turn_spend is not None and len(advice.turn_spend.workers) > 1
    if not usd_per_minute or advice.plan.reached or (advice.needs_answer and not has_agents):
        return ""  # Nothing is being spent at a limit, or while the only worker waits for the user.
    hourly = 60 * usd_per_minute
    return f"${hourly:,.0f}/h" if hourly >= 10 else f"{words.usd(hourly)}/h"
