"""The advice in words, the same in the app, in `status` and on a status line."""

from advisor import words
from advisor.advice.engine import Advice
from advisor.advice.finding import Finding
from advisor.advice.view import View
from advisor.pricing.moves import Move
from advisor.pricing.position import Position
from advisor.pricing.receipts import Receipt

SHOWN_FINDINGS = 3
_LONGEST_TURN_SECONDS = 2 * 3600  # of silence; past it, an unfinished turn has no break to wait for
_ONLY_PRICES = ("compact-pays", "handoff-pays")
_LIMIT_NAMES = {"five_hour": "5h", "seven_day": "7d", "spend_limit": "spend"}


def headline(advice: Advice) -> tuple[str, str]:
    """The move as an order, and when to make it."""
    move, position = advice.recommendation.move, advice.position
    at_risk = position.reply_chance < 1
    if move == "continue":
        urgent = at_risk and any(finding.rule == "cache-expiring" for finding in advice.findings)
        if urgent and position.reply_chance > 0 and not position.snapshot.busy:
            return "CONTINUE", "before the cache expires"
        return "CONTINUE", ""
    abandoned = position.now - (position.snapshot.touched or position.now) > _LONGEST_TURN_SECONDS
    if position.snapshot.busy and not abandoned:
        return move.upper(), "at the next break"
    if move == "compact" and at_risk:
        return "COMPACT NOW", "while the cache is warm"
    conditions = {"clear": "if the next task is unrelated", "rewind": "if this is a detour", "handoff": "with a brief"}
    stated = position.hints.done or position.hints.wrong_path
    return move.upper(), "" if stated else conditions.get(move, "")


def shown_findings(advice: Advice) -> list[Finding]:
    """The few with most at stake, less what the recommendation and the table of moves already say."""
    news = (each for each in advice.findings if each.message != advice.recommendation.reason)
    return [each for each in news if each.rule not in _ONLY_PRICES][:SHOWN_FINDINGS]


def context(position: Position) -> str:
    return ("~" if position.context_is_estimated else "") + words.tokens(position.context)


def cache(position: Position, now: float, ticking: bool = True) -> str:
    """A line that is not redrawn every second gets the time of expiry, since a countdown would stand still."""
    state = position.cache
    if state.is_warm and state.expires_at is not None:
        left = words.countdown(state.expires_at - now) if ticking else f"until {words.clock(state.expires_at)}"
        return f"{state.state} {left}"
    if position.snapshot.rupture == "compacted":
        return "compacted"
    if position.cache_is_empty:
        return "empty"
    return "cache unknown" if state.state == "unknown" else state.state


def trigger(position: Position) -> str:
    limits = position.limits
    if limits.compact_at is None:
        return f"auto-compact {limits.source}"
    return f"auto-compact at {words.tokens(limits.compact_at)} ({limits.source})"


def horizon(advice: Advice) -> str:
    position, mean = advice.position, advice.mean_remaining
    if position.remaining is not None:
        return f"{words.count(position.remaining, 'more request')}, as you said"
    return f"typically {position.median_remaining} more requests" + (f", {mean:.0f} on average" if mean else "")


def horizon_title(advice: Advice) -> str:
    """The mean, since that is what the cost beneath it is for."""
    count = advice.position.remaining if advice.position.remaining is not None else advice.mean_remaining
    return "with rest" if count is None else f"next {count:.0f}"


def receipt(paid: Receipt) -> str:
    billed = "no bill yet" if paid.billed_usd is None else f"billed {words.usd(paid.billed_usd)}"
    return f"{(paid.part or paid.kind).capitalize()}: estimated {words.usd(paid.estimate_usd)}, {billed}."


def window_title(view: View, now: float) -> str:
    position = view.advice.position
    return f"{cache(position, now)} · {context(position)} · {words.clip(view.name, 30)}"


def break_even(move: Move) -> str:
    if move.name == "continue" or move.usd is None:
        return ""
    if move.break_even is None:
        return "never"
    return f"{move.break_even:,} req" if move.break_even else "at once"


def plan_limits(view: View) -> str:
    return ", ".join(
        f"{_LIMIT_NAMES.get(name, name)} {limit.used_percent:.0f}%" for name, limit in view.plan_limits.items()
    )


def line(advice: Advice, now: float, ticking: bool = True) -> str:
    move = advice.moves[advice.recommendation.move]
    price = "" if move.usd is None else f" {words.usd(move.usd)}"
    return f"{context(advice.position)} | {cache(advice.position, now, ticking)} | {move.name}{price}"
