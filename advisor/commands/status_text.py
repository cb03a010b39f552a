"""`status` for people."""

import textwrap

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.baseline.table import display_name
from advisor.pricing.moves import Move

_WIDTH = 80


def render(view: View) -> str:
    advice, position = view.advice, view.advice.position
    spent = "spend unknown" if view.spent_usd is None else f"{words.usd(view.spent_usd)} spent"
    head = (view.name, view.branch, display_name(position.snapshot.model), spent, phrases.plan_limits(view))
    command = advice.recommendation.command
    blocks = [
        [
            " · ".join(filter(None, head)),
            f"Cache    {_cache(view)}",
            f"Context  {phrases.context(position)}, {phrases.trigger(position)}",
        ],
        [
            "> " + ", ".join(filter(None, phrases.headline(advice))),
            _wrapped(advice.recommendation.reason, "  "),
            *([f"  {command}"] if command else []),
        ],
        [
            f"  {'move':<9}{'now':>8}{'range':>16}{'with rest':>11}{'context':>9}{'break-even':>12}",
            *(_row(move, move.name == advice.recommendation.move) for move in advice.moves.values()),
        ],
        [_wrapped(f"{each.message} ({each.rule})", "* ") for each in phrases.shown_findings(advice)],
        [f"! {problem}" for problem in view.problems],
        [f"Costs are estimates; the rest is {phrases.horizon(advice)}.", words.API_EQUIVALENT],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _cache(view: View) -> str:
    position = view.advice.position
    cache, extra = position.cache, view.advice.cold_extra
    if not cache.is_warm or cache.expires_at is None:
        return f"{cache.state}: {cache.reason}"
    left = f"{cache.state}, {words.countdown(cache.expires_at - position.now)} left on the {words.tier(cache.ttl)} tier"
    return left if extra is None else f"{left}; going cold adds {words.usd(extra)}"


def _row(move: Move, recommended: bool) -> str:
    name = f"{'>' if recommended else ' '} {move.name:<9}"
    if move.unavailable:
        return f"{name}   {move.unavailable}"
    spread = "" if move.usd is None else "-".join(dict.fromkeys(map(words.usd, (move.usd_low, move.usd_high))))
    return (
        f"{name}{words.usd(move.usd):>8}{spread:>16}{words.usd(move.horizon_usd):>11}"
        f"{words.tokens(move.context_after):>9}{phrases.break_even(move):>12}"
    ).rstrip()


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent="  ", break_on_hyphens=False)
