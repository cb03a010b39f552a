"""The advice in words, the same in the app, in `status`, in the guard and on a status line."""

from collections.abc import Mapping

from advisor import words
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.pricing.inputs import PricingInputs
from advisor.rules.contract import Finding, Occasion

SHOWN_FINDINGS = 3
_HALF_A_CENT = 0.005
# In simulation, a reset with a smaller predicted saving lost money about as often as not.
_LEAST_SUPPORTED_USD = 0.50
_LIMIT_NAMES = {"five_hour": "5h limit", "seven_day": "7d limit", "spend_limit": "spend limit"}
_WHY_NOW: dict[Occasion, str] = {
    "expiry": "while the cache is warm",
    "absence": "before you leave",
    "cold return": "before your next prompt",
    "auto-compact": "before auto-compact",
}


def headline(advice: Advice) -> tuple[str, str]:
    """The two parts of the headline: what to do, such as "COMPACT NOW", and when or why to do it."""
    chosen = advice.recommendation
    if chosen.move is CONTINUE:
        return _headline_without_a_move(advice)
    order = chosen.move.name.upper()
    if chosen.move is KEEP_WARM:
        return order, _when_to_keep_warm(advice)
    if advice.needs_answer:
        return order, "at the next break; Claude is waiting for you"
    if advice.is_working:
        return order, "at the next break"
    if chosen.urgency == "high" and advice.occasion:
        return f"{order} NOW", _WHY_NOW[advice.occasion]
    if advice.wait:
        return order, "once the menu is closed"
    return order, "when convenient"


def _when_to_keep_warm(advice: Advice) -> str:
    if advice.occasion == "absence":
        return "while you are away"
    if advice.is_working:
        return "before the cache expires"
    return "or reply before the cache expires"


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
    if chosen.move is KEEP_WARM:
        usd = advice.prices.upfront(KEEP_WARM)
    if usd is None:
        return chosen.move.name
    return f"{chosen.move.name} {words.usd(usd)}"


def needs(advice: Advice) -> str | None:
    """What Claude needs from the user before it can go on, in a few words."""
    if advice.wait and advice.needs_answer:
        return advice.wait.label
    return None


def shown_findings(advice: Advice) -> list[Finding]:
    """The few findings with most at stake, without those that the recommendation or the table of moves covers."""
    chosen = advice.recommendation
    shown = []
    for finding in advice.findings:
        if finding.message in chosen.reason or finding.grounds == "saving" or finding.restates_prices:
            continue
        # The recommended reset already meets the deadline, so a call for a different one would contradict it.
        if finding.grounds == "deadline" and chosen.move.forgets:
            continue
        # An alarm's own remedy would compete with an urgent recommendation for the same deadline.
        if chosen.urgency == "high" and finding.severity == "alarm" and finding.command:
            continue
        shown.append(finding)
    return shown[:SHOWN_FINDINGS]


def offer(advice: Advice) -> Finding | None:
    """A finding that only guesses at what the user wants, so it is shown as a question beside the recommendation."""
    for finding in advice.findings:
        if finding.about and not finding.grounds:
            return finding
    return None


def context(inputs: PricingInputs) -> str:
    size = words.tokens(inputs.context)
    if inputs.context_is_estimated:
        return f"~{size}"
    return size


def cache(inputs: PricingInputs, now: float, ticking: bool = True) -> str:
    """The cache's state in words. Text that is not redrawn every second gets the time of expiry, not a countdown."""
    state = inputs.cache
    if state.is_warm and state.expires_at is not None:
        label = f"{state.state}?" if state.doubt else state.state
        if ticking:
            return f"{label} {words.countdown(state.expires_at - now)}"
        return f"{label} until {words.clock(state.expires_at)}"
    if inputs.reading.cache_break == "compacted":
        return "compacted"
    if inputs.cache_is_empty:
        return "empty"
    if state.state == "unknown":
        return "cache unknown"
    return state.state


def trigger(inputs: PricingInputs) -> str:
    limits = inputs.limits
    if limits.compact_at is None:
        return f"auto-compact {limits.source}"
    return f"auto-compact at {words.tokens(limits.compact_at)} ({limits.source})"


def horizon(advice: Advice) -> str:
    """Says how many requests the savings are counted over. Savings are averages, so the number is the mean length."""
    inputs = advice.inputs
    ahead = advice.prices.horizon
    if inputs.remaining is not None:
        return f"Net savings over {words.count(inputs.remaining, 'more request')}"
    mean = inputs.median_remaining if ahead is None else ahead.mean_requests + 1
    return f"Net savings over about {round(mean, -1):,.0f} more requests"


def saving(advice: Advice, move: Move) -> str:
    if move is CONTINUE:
        return "-"
    amount = advice.prices.saving(move)
    if amount is None:
        return "?"
    if amount < _HALF_A_CENT:
        return "nothing"
    if amount < _LEAST_SUPPORTED_USD and _is_a_bet(advice, move):
        return "little"
    return f"~{words.usd(amount)}"


def _is_a_bet(advice: Advice, move: Move) -> bool:
    """Whether the move is a reset that nothing calls for, and that only later requests can repay."""
    if not move.forgets or move is advice.recommendation.move:
        return False
    return (advice.prices[move].usd or 0) > (advice.prices[CONTINUE].usd or 0)


def spend(advice: Advice) -> str:
    measured = advice.spend.measured_usd
    unlogged = advice.spend.unlogged_usd
    if measured is None:
        return "spend unknown"
    if unlogged is None or unlogged < _HALF_A_CENT:
        return f"{words.usd(measured)} spent"
    about = "about " if advice.spend.unlogged_is_estimate else ""
    return f"{words.usd(measured)} spent, plus {about}{words.usd(unlogged)} that the transcript does not list"


def turn_cost(advice: Advice) -> str:
    """What the turn in progress has cost, and its rate. It is empty outside a turn."""
    spent = advice.turn_spend
    if spent is None or not spent.usd:
        return ""
    so_far = f"This turn: {words.usd(spent.usd)} in {words.span(spent.seconds)}"
    if not spent.usd_per_minute or advice.needs_answer:
        return so_far
    return f"{so_far}, lately {words.usd(spent.usd_per_minute)} a minute"


def currency(advice: Advice) -> str:
    """Says which figures are list prices, and which are weighed."""
    weight = advice.inputs.read_weight
    if weight == 1:
        return "All at list prices"
    text = f"Costs at list prices; savings count cache reads at {weight:.0%}, for your plan"
    if advice.plan_is_a_guess:
        return f'{text} (the 1-hour cache suggests that you have one; if not, set billing = "api" in the config)'
    return text


def read_weight(advice: Advice) -> str:
    """One short line on why savings are not at list prices. It is empty if they are."""
    weight = advice.inputs.read_weight
    if weight == 1:
        return ""
    if advice.plan_is_a_guess:
        return f"1h cache suggests a plan: reads count {weight:.0%}"
    return f"For your plan, cache reads count {weight:.0%}"


def cost_of_waiting(advice: Advice) -> str:
    """What the user pays for letting a warm cache expire. It is empty unless the expiry is near or certain."""
    expires_at = advice.inputs.cache.expires_at
    if expires_at is None or advice.occasion not in ("expiry", "absence"):
        return ""
    deadline = f"Waiting past {words.clock(expires_at)}"
    compact = advice.prices[COMPACT]
    if advice.recommendation.move is COMPACT and compact.usd is not None and compact.usd_cold is not None:
        return f"{deadline} adds {words.usd(compact.usd_cold - compact.usd)} to compacting"
    if advice.prices.cold_extra is None:
        return ""
    return f"{deadline} adds {words.usd(advice.prices.cold_extra)} to the next request"


def window_title(advice: Advice, now: float) -> str:
    parts = (needs(advice), cache(advice.inputs, now), context(advice.inputs), words.clip(advice.session.name, 30))
    return " · ".join(part for part in parts if part)


def break_even(advice: Advice, move: Move) -> str:
    if move in (CONTINUE, KEEP_WARM) or advice.prices[move].usd is None:
        return ""
    requests = advice.prices.break_even(move)
    if requests is None:
        return late_payback(advice, move)
    if requests == 0:
        return "next request"
    return words.count(requests, "request")


def late_payback(advice: Advice, move: Move) -> str:
    """For a move that makes later requests no cheaper. It can still save, as by sparing a cold rewrite."""
    if saving(advice, move) in ("nothing", "?"):
        return "never"
    if (advice.prices[move].usd or 0) < (advice.prices[CONTINUE].usd or 0):
        return "next request"
    return "the long run"


def plan_limits(advice: Advice) -> str:
    used = {name: limit.used_percent for name, limit in advice.plan_limits.items()}
    if advice.plan_use:
        used["five_hour"] = advice.plan_use.used_percent
    return ", ".join(f"{_LIMIT_NAMES.get(name, name)} {percent:.0f}%" for name, percent in used.items())


def plan_outlook(advice: Advice, names: Mapping[str, str] | None = None) -> list[str]:
    """Sentences on the five-hour limit. `names` maps the ids of other sessions to their names."""
    plan = advice.plan_use
    if plan is None:
        return []
    lines = []
    if plan.resets_at:
        lines.append(f"Your 5-hour limit resets at {words.clock(plan.resets_at)}.")
    if plan.percent_per_hour is not None:
        end = "it lasts until then"
        if plan.runs_out_at:
            end = f"it runs out at {words.clock(plan.runs_out_at)}"
        lines.append(f"At {plan.percent_per_hour:.0f}% an hour, {end}.")
    if plan.top_session:
        name = _session_name(plan.top_session, advice, names or {})
        lines.append(f"{name} is using most ({plan.top_share:.0%} of what was seen here).")
    share = plan_share(advice, CONTINUE)
    if share:
        request = "resume" if advice.inputs.cache.lost_history else "next request"
        lines.append(f"This {request}: {share}.")
    return lines


def _session_name(session_id: str, advice: Advice, names: Mapping[str, str]) -> str:
    if session_id == advice.session.id:
        return "This session"
    name = names.get(session_id)
    if name:
        return f'"{words.clip(name, 30)}"'
    return f"Session {words.one_line(session_id[:8])}"


def plan_share(advice: Advice, move: Move) -> str:
    percent = advice.plan_percent(move)
    if percent is None:
        return ""
    if percent < 0.95:
        return "under 1% of your 5-hour limit"
    return f"about {percent:.0f}% of your 5-hour limit"


def line(advice: Advice, now: float, ticking: bool = True) -> str:
    parts = (context(advice.inputs), cache(advice.inputs, now, ticking), short_advice(advice), needs(advice))
    return " | ".join(part for part in parts if part)
