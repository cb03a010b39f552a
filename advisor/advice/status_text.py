"""Writes the output of `status` as text for people to read."""

import textwrap
from collections.abc import Mapping

from advisor import text_table, words
from advisor.advice import phrases, plan_phrases, turn_phrases
from advisor.advice.advice import Advice
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.pricing.price_table import display_name

_WIDTH = 80
_HEADINGS = ("  move", "cost now", "range", "repaid in", "context")
_ALIGNMENTS = "<>>>>"


def render(
    advice: Advice, next_step: str = "", original: str | None = None, names: Mapping[str, str] | None = None
) -> str:
    """`next_step` is what the automatic mode will do next, if it is in force.

    `original` is the session whose history this one copied, if the total includes that history.
    `names` maps the ids of the other sessions that used a plan's limits to their names.
    """
    rows = [_cells(advice, move) for move in MOVES]
    blocks = [
        _session(advice, original, names or {}),
        _recommendation(advice, next_step),
        text_table.lines([_HEADINGS, *rows], _ALIGNMENTS),
        [_wrapped(each.message, "* ") for each in phrases.shown_findings(advice)],
        [f"! {problem}" for problem in advice.problems],
        _footnotes(advice),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _session(advice: Advice, original: str | None, names: Mapping[str, str]) -> list[str]:
    inputs = advice.inputs
    heading = (advice.session.name, advice.session.branch, display_name(inputs.reading.model), phrases.spend(advice))
    lines = [
        " · ".join(part for part in heading if part),
        _wrapped(_cache(advice), "Cache    "),
        _wrapped(f"{phrases.context(inputs)}, {phrases.trigger(inputs)}", "Context  "),
    ]
    if original:
        copied = f"The total includes history copied from {original[:8]}, which `report` counts under that session."
        lines.append(_wrapped(copied, "Fork     "))
    lines += _turn(advice)
    running = words.some([job.label for job in advice.jobs_at_work])
    if running:
        lines.append(_wrapped(running, "Running  "))
    for index, use in enumerate(advice.plan.limits.values()):
        lines.append(_wrapped(plan_phrases.summary(advice, use, names), "         " if index else "Plan     "))
    return lines


def _turn(advice: Advice) -> list[str]:
    rows = [(words.clip(row.name, 44), row.cost, row.rate) for row in turn_phrases.rows(advice)]
    lines = text_table.lines(rows, "<>>")
    return [f"{'' if index else 'Spend':<9}{line}" for index, line in enumerate(lines)]


def _recommendation(advice: Advice, next_step: str) -> list[str]:
    if next_step and phrases.is_left_to_the_plugin(advice):
        return [f"> AUTOMATIC, {next_step}", *_wrapped(phrases.best_by_hand(advice), "  ").splitlines()]
    chosen = advice.recommendation
    headline = ", ".join(part for part in phrases.headline(advice) if part)
    lines = [f"> {headline}", _wrapped(chosen.reason, "  ")]
    cost_of_waiting = phrases.cost_of_waiting(advice)
    if cost_of_waiting and chosen.move.forgets:
        lines.append(_wrapped(f"{cost_of_waiting}.", "  "))
    if advice.pause:
        lines.append(f"  Answer in Claude Code or in the app: {', or '.join(advice.pause.options)}.")
    if chosen.command:
        lines.append(f"  {chosen.command}")
    return lines


def _footnotes(advice: Advice) -> list[str]:
    estimates = "Costs are estimates, and run through your next prompt."
    if advice.inputs.billing:
        return [estimates, _wrapped(f"{phrases.currency(advice)}.", "")]
    return [estimates, words.API_EQUIVALENT]


def _cache(advice: Advice) -> str:
    cache = advice.inputs.cache
    if not cache.is_warm or cache.expires_at is None:
        return f"{cache.state}: {cache.reason}"
    if advice.kept_warm_until:
        return phrases.cache_of(advice, advice.inputs.now)
    text = f"{cache.state}, {words.countdown(cache.expires_at - advice.inputs.now)} left of {words.lifetime(cache.ttl)}"
    if cache.doubt:
        text += f", but {cache.doubt}"
    if advice.prices.cold_extra is not None:
        text += f"; going cold adds {words.usd(advice.prices.cold_extra)}"
    return text


def _cells(advice: Advice, move: Move) -> list[str]:
    priced = advice.prices[move]
    marker = ">" if move is advice.recommendation.move else " "
    name = f"{marker} {move.name}"
    if priced.unavailable:
        return [name, priced.unavailable]
    cost_range = ""
    if priced.usd is not None:
        cost_range = _range(priced.usd_low, priced.usd_high)
    return [
        name,
        words.usd(priced.usd),
        cost_range,
        phrases.payback(advice, move),
        words.tokens(priced.context_after),
    ]


def _range(low: float | None, high: float | None) -> str:
    if words.usd(low) == words.usd(high):
        return words.usd(low)
    return f"{words.usd(low)}-{words.usd(high)}"


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
