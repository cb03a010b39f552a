"""`status` for people."""

import textwrap

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.baseline.price_table import display_name
from advisor.moves.move import Move
from advisor.moves.registry import MOVES

_WIDTH = 80


def render(advice: Advice) -> str:
    inputs, session, command = advice.inputs, advice.session, advice.recommendation.command
    head = (session.name, session.branch, display_name(inputs.reading.model), phrases.spend(advice))
    running = words.some([job.label for job in advice.facts.running])
    plan = " ".join([f"{phrases.plan_limits(advice)}.", *phrases.plan_outlook(advice)])
    blocks = [
        [
            " · ".join(filter(None, head)),
            _wrapped(_cache(advice), "Cache    "),
            _wrapped(f"{phrases.context(inputs)}, {phrases.trigger(inputs)}", "Context  "),
            *([_wrapped(running, "Running  ")] if running else []),
            *([_wrapped(plan, "Plan     ")] if advice.plan_limits else []),
        ],
        [
            "> " + ", ".join(filter(None, phrases.headline(advice))),
            _wrapped(advice.recommendation.reason, "  "),
            *([f"  {command}"] if command else []),
        ],
        [
            f"  {'move':<10}{'cost now':>10}{'range':>16}{'saves':>10}{'context':>8}{'repaid in':>15}",
            *(_row(advice, move) for move in MOVES),
        ],
        [_wrapped(f"{each.message} ({each.rule})", "* ") for each in phrases.shown_findings(advice)],
        [f"! {problem}" for problem in advice.problems],
        [
            f"Costs are estimates. {phrases.horizon(advice)}.",
            phrases.ON_A_PLAN if advice.plan_use else words.API_EQUIVALENT,
        ],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _cache(advice: Advice) -> str:
    cache, extra = advice.inputs.cache, advice.prices.cold_extra
    if not cache.is_warm or cache.expires_at is None:
        return f"{cache.state}: {cache.reason}"
    text = f"{cache.state}, {words.countdown(cache.expires_at - advice.inputs.now)} left of {words.lifetime(cache.ttl)}"
    if cache.doubt:
        text += f", but {cache.doubt}"
    return text if extra is None else f"{text}; going cold adds {words.usd(extra)}"


def _row(advice: Advice, move: Move) -> str:
    priced, name = advice.prices[move], f"{'>' if move is advice.recommendation.move else ' '} {move.name:<10}"
    if priced.unavailable:
        return f"{name} {priced.unavailable}"
    spread = "" if priced.usd is None else "-".join(dict.fromkeys(map(words.usd, (priced.usd_low, priced.usd_high))))
    return (
        f"{name}{words.usd(priced.usd):>10}{spread:>16}{phrases.saving(advice, move):>10}"
        f"{words.tokens(priced.context_after):>8}{phrases.break_even(advice, move):>15}"
    ).rstrip()


def _wrapped(text: str, lead: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead), break_on_hyphens=False)
