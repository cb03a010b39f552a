"""The advice in words, the same in the app, in `status`, in the guard and on a status line."""

from collections.abc import Mapping

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.moves.receipts import Receipt
from advisor.pricing.inputs import PricingInputs
from advisor.rules.contract import Finding, Occasion

SHOWN_FINDINGS = 3
ON_A_PLAN = "On a plan, cache reads weigh much less, so dollars overstate what a reset saves you."
_LIMIT_NAMES = {"five_hour": "5h limit", "seven_day": "7d limit", "spend_limit": "spend limit"}
_WHY_NOW: dict[Occasion, str] = {
    "expiry": "while the cache is warm",
    "absence": "before you leave",
    "cold return": "before your next prompt",
    "auto-compact": "before auto-compact",
}


def headline(advice: Advice) -> tuple[str, str]:
    """The move as an order, and when to make it."""
    chosen = advice.recommendation
    if chosen.move is CONTINUE:
        return _headline_without_a_move(advice)
    order = chosen.move.name.upper()
    if advice.needs_answer:
        return order, "at the next break; Claude is waiting for you"
    if advice.is_working:
        return order, "at the next break"
    if chosen.urgency == "high" and advice.occasion:
        return f"{order} NOW", _WHY_NOW[advice.occasion]
    if advice.wait:
        return order, "once the menu is closed"
    return order, "when convenient"


def _headline_without_a_move(advice: Advice) -> tuple[str, str]:
    chosen = advice.recommendation
    is_expiring = chosen.urgency == "high" and not chosen.undo
    if advice.wait and advice.needs_answer:
        if is_expiring:
            return "ANSWER NOW", "before the cache expires"
        return "WAITING FOR YOU", advice.wait.statement
    if chosen.undo:
        return "SWITCH BACK", f"unless you meant the {chosen.undo} change"
    is_working = advice.is_working and advice.activity != "idle"
    if is_expiring and is_working:
        return "KEEP WARM", "before the cache expires"
    if is_expiring:
        return "REPLY NOW", "before the cache expires"
    if advice.wait:
        return "CONTINUE", advice.wait.statement
    if is_working:
        return "NOTHING TO DO", "Claude is working"
    return "CONTINUE", ""


def short_advice(advice: Advice) -> str:
    """The recommended move with its price, for a line or a table."""
    chosen = advice.recommendation
    if chosen.undo:
        return "switch back"
    usd = advice.prices[chosen.move].usd
    if usd is None:
        return chosen.move.name
    return f"{chosen.move.name} {words.usd(usd)}"


def needs(advice: Advice) -> str | None:
    """What Claude needs from the user before it can go on, in a few words."""
    if advice.wait and advice.needs_answer:
        return advice.wait.label
    return None


def shown_findings(advice: Advice) -> list[Finding]:
    """The few with most at stake, less what the recommendation and the table of moves already say."""
    news = (each for each in advice.findings if each.message not in advice.recommendation.reason)
    if advice.recommendation.urgency == "high":  # a second answer to the same deadline would compete with it
        news = (each for each in news if not (each.severity == "alarm" and each.command))
    return [each for each in news if each.grounds != "saving"][:SHOWN_FINDINGS]


def offer(advice: Advice) -> Finding | None:
    """A guess at what the user wants, which may only be asked beside the recommendation."""
    return next((each for each in advice.findings if each.about and not each.grounds), None)


def context(inputs: PricingInputs) -> str:
    return ("~" if inputs.context_is_estimated else "") + words.tokens(inputs.context)


def cache(inputs: PricingInputs, now: float, ticking: bool = True) -> str:
    """A line that is not redrawn every second gets the time of expiry, since a countdown would stand still."""
    state = inputs.cache
    if state.is_warm and state.expires_at is not None:
        left = words.countdown(state.expires_at - now) if ticking else f"until {words.clock(state.expires_at)}"
        return f"{state.state}{'?' if state.doubt else ''} {left}"
    if inputs.reading.cache_break == "compacted":
        return "compacted"
    if inputs.cache_is_empty:
        return "empty"
    return "cache unknown" if state.state == "unknown" else state.state


def trigger(inputs: PricingInputs) -> str:
    limits = inputs.limits
    if limits.compact_at is None:
        return f"auto-compact {limits.source}"
    return f"auto-compact at {words.tokens(limits.compact_at)} ({limits.source})"


def horizon(advice: Advice) -> str:
    """The one span that every saving is over. It is the mean, since that is what the figures are for."""
    inputs, ahead = advice.inputs, advice.prices.horizon
    if inputs.remaining is not None:
        return f"Net savings over {words.count(inputs.remaining, 'more request')}"
    mean = inputs.median_remaining if ahead is None else ahead.mean_requests + 1
    return f"Net savings over about {round(mean, -1):,.0f} more requests"


def saving(advice: Advice, move: Move) -> str:
    amount = advice.prices.saving(move)
    if move is CONTINUE or amount is None:
        return "-" if move is CONTINUE else "?"
    return f"~{words.usd(amount)}" if amount >= 0.005 else "nothing"


def spend(advice: Advice) -> str:
    measured, unlogged = advice.spend.measured_usd, advice.spend.unlogged_usd
    if measured is None:
        return "spend unknown"
    if unlogged is None or unlogged < 0.005:
        return f"{words.usd(measured)} spent"
    about = "about " if advice.spend.unlogged_is_estimate else ""
    return f"{words.usd(measured)} spent, plus {about}{words.usd(unlogged)} in side requests"


def receipt(paid: Receipt) -> str:
    billed = "no bill yet" if paid.billed_usd is None else f"billed {words.usd(paid.billed_usd)}"
    return f"{receipt_title(paid)}: estimated {words.usd(paid.estimate_usd)}, {billed}."


def receipt_title(paid: Receipt) -> str:
    return paid.kind.capitalize() + (f" ({paid.part})" if paid.part else "")


def window_title(advice: Advice, now: float) -> str:
    parts = (needs(advice), cache(advice.inputs, now), context(advice.inputs), words.clip(advice.session.name, 30))
    return " · ".join(part for part in parts if part)


def break_even(advice: Advice, move: Move) -> str:
    if move is CONTINUE or advice.prices[move].usd is None:
        return ""
    requests = advice.prices.break_even(move)
    if requests is None:
        return "never"
    return words.count(requests, "request") if requests else "at once"


def plan_limits(advice: Advice) -> str:
    used = {name: limit.used_percent for name, limit in advice.plan_limits.items()}
    if advice.plan_use:
        used["five_hour"] = advice.plan_use.used_percent
    return ", ".join(f"{_LIMIT_NAMES.get(name, name)} {percent:.0f}%" for name, percent in used.items())


def plan_outlook(advice: Advice, names: Mapping[str, str] | None = None) -> list[str]:
    """`names` are those of other sessions, by id."""
    plan = advice.plan_use
    if plan is None:
        return []
    lines = [f"Your 5-hour limit resets at {words.clock(plan.resets_at)}."] if plan.resets_at else []
    if plan.percent_per_hour is not None:
        end = f"it runs out at {words.clock(plan.runs_out_at)}" if plan.runs_out_at else "it lasts until then"
        lines.append(f"At {plan.percent_per_hour:.0f}% an hour, {end}.")
    if plan.top_session:
        other = (names or {}).get(plan.top_session)
        other = f'"{words.clip(other, 30)}"' if other else f"Session {words.one_line(plan.top_session[:8])}"
        name = "This session" if plan.top_session == advice.session.id else other
        lines.append(f"{name} is using most ({plan.top_share:.0%} of what was seen here).")
    if share := plan_share(advice, CONTINUE):
        lines.append(f"This {'resume' if advice.inputs.cache.lost_history else 'next request'}: {share}.")
    return lines


def plan_share(advice: Advice, move: Move) -> str:
    percent = advice.plan_percent(move)
    if percent is None:
        return ""
    return f"{'under 1' if percent < 0.95 else f'about {percent:.0f}'}% of your 5-hour limit"


def line(advice: Advice, now: float, ticking: bool = True) -> str:
    parts = (context(advice.inputs), cache(advice.inputs, now, ticking), short_advice(advice), needs(advice))
    return " | ".join(part for part in parts if part)
