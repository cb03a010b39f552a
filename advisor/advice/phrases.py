"""The advice in words, the same in the app, in `status`, in the guard and on a status line."""

from advisor import words
from advisor.advice import plan_phrases
from advisor.advice.advice import Advice, Recommendation
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.trim import TRIM
from advisor.pricing.inputs import PricingInputs
from advisor.rules import cache_expiring, repeated_call
from advisor.rules.contract import Finding, Occasion

_SHOWN_FINDINGS = 3
_HALF_A_CENT = 0.005
_MOST_REQUESTS_SHOWN = 999
_WHY_NOW: dict[Occasion, str] = {
    "expiry": "while the cache is warm",
    "absence": "before you leave",
    "cold return": "before your next prompt",
    "auto-compact": "before auto-compact",
}


def headline(advice: Advice) -> tuple[str, str]:
    """The two parts of the headline: what to do, such as "COMPACT NOW", and when or why to do it."""
    chosen = advice.recommendation
    if advice.pause:
        return "PAUSED", advice.pause.title
    reached = advice.plan.reached
    if reached:
        return f"{reached.label.upper()} REACHED", plan_phrases.until(reached, advice.inputs.now)
    if chosen.cause == "loop":
        return "GOING IN CIRCLES", ""
    if chosen.move is CONTINUE or (chosen.urgency == "none" and advice.needs_answer):
        return _headline_without_a_move(advice)
    order = chosen.move.name.upper()
    if chosen.move is KEEP_WARM and advice.kept_warm_until:
        return "KEEPING WARM", f"until {words.clock(advice.kept_warm_until)}"
    if chosen.is_quiet:
        return order, "if you like"
    if chosen.urgency == "none":
        return order, "if you return to a cold cache"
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
    return "or reply in time"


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


def is_left_to_the_plugin(advice: Advice) -> bool:
    """Whether a plugin that pings and trims by itself leaves the user nothing to do."""
    chosen = advice.recommendation
    choices = advice.inputs.choices
    if advice.needs_answer or chosen.cause or chosen.undo or choices.done or choices.wrong_path:
        return False
    return advice.inputs.cache.lost_history or chosen.urgency == "none"


def best_by_hand(advice: Advice) -> str:
    """Names the best move where the automatic mode would not make it, so that its headline hides nothing."""
    best = advice.recommendation.move
    if not best.forgets or (best is TRIM and advice.occasion):
        return ""
    return f"By hand, the best move is {best.name} ({words.usd(advice.prices[best].usd)}): it {payoff(advice, best)}."


def short_advice(advice: Advice) -> str:
    """The recommended move with its price, for a line or a table."""
    chosen = advice.recommendation
    if chosen.undo:
        return "switch back"
    usd = advice.prices[chosen.move].usd
    if usd is None:
        return chosen.move.name
    return f"{chosen.move.name} {words.usd(usd)}"


def trouble(advice: Advice) -> str | None:
    """What holds Claude up or wastes its requests, in a few words."""
    if advice.pause:
        return "paused by the brake"
    if advice.plan.reached:
        return f"{advice.plan.reached.label} reached"
    if advice.recommendation.cause == "loop":
        return "repeating itself"
    if advice.wait and advice.needs_answer:
        return advice.wait.label
    return None


def further_findings(advice: Advice) -> list[Finding]:
    """The findings that say something which the recommendation and the table of moves do not."""
    return [finding for finding in advice.findings if not _restates(finding, advice.recommendation)]


def _restates(finding: Finding, chosen: Recommendation) -> bool:
    if finding.message in chosen.reason or finding.grounds == "saving" or finding.restates_prices:
        return True
    if finding.rule == "plan-limit":
        return chosen.cause == "limit"
    if finding.rule == repeated_call.NAME and chosen.cause == "pause":
        return True
    if finding.rule == cache_expiring.NAME:
        return chosen.move is not CONTINUE or (chosen.urgency == "high" and not chosen.cause)
    # Beside a recommended reset, a call for another one would only contradict it.
    return bool(chosen.move.forgets) and (finding.grounds is not None or finding.ends_with_a_reset)


def shown_findings(advice: Advice) -> list[Finding]:
    return further_findings(advice)[:_SHOWN_FINDINGS]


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


def cache_of(advice: Advice, now: float, ticking: bool = True) -> str:
    """The cache's state in words. Text that is not redrawn every second gets the time of expiry, not a countdown."""
    inputs = advice.inputs
    state = inputs.cache
    if advice.kept_warm_until:
        return f"kept warm until {words.clock(advice.kept_warm_until)}"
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


def payback(advice: Advice, move: Move) -> str:
    """What is certain about the move, for a table: its saving on the next prompt, or the requests that repay it."""
    priced = advice.prices[move]
    if move is CONTINUE:
        return "-"
    if move is KEEP_WARM:
        return "under way" if advice.kept_warm_until else f"until {words.clock(_warm_until(advice))}"
    if priced.usd is None:
        return "?"
    requests = advice.prices.break_even(move)
    if requests is None:
        return "never"
    if requests > _MOST_REQUESTS_SHOWN:
        return f"over {_MOST_REQUESTS_SHOWN}"
    saved_usd = _saved_on_next_prompt(advice, move)
    if saved_usd:
        return f"saves {words.usd(saved_usd)}"
    return words.count(max(1, requests), "request")


def payoff(advice: Advice, move: Move) -> str:
    """The same as `payback`, to follow "it" in a sentence."""
    if move is KEEP_WARM and advice.kept_warm_until:
        return f"is under way, until {words.clock(advice.kept_warm_until)}"
    if move is KEEP_WARM:
        return f"keeps the cache until {words.clock(_warm_until(advice))}"
    if advice.prices[move].usd is None:
        return f"takes {words.tokens(max(0, advice.prices.shed(move)))} off every request"
    requests = advice.prices.break_even(move)
    if requests is None:
        return "is not repaid by later requests"
    saved_usd = _saved_on_next_prompt(advice, move)
    if saved_usd:
        return f"saves {words.usd(saved_usd)} on your next prompt"
    return f"is repaid in {words.count(max(1, requests), 'request')}"


def _warm_until(advice: Advice) -> float:
    expires_at = advice.inputs.cache.expires_at or advice.inputs.now
    return expires_at + advice.prices[KEEP_WARM].extends_cache


def _saved_on_next_prompt(advice: Advice, move: Move) -> float | None:
    """None unless the saving also covers what Claude is expected to read again."""
    usd = advice.prices[move].usd
    continuing_usd = advice.prices[CONTINUE].usd
    if usd is None or continuing_usd is None or advice.prices.break_even(move) != 0:
        return None
    # The prices are rounded first, so that the saving is the difference between the two that are shown.
    saved_usd = round(continuing_usd, 2) - round(usd, 2)
    return saved_usd if saved_usd >= _HALF_A_CENT else None


def long_run(advice: Advice, move: Move) -> str:
    """Our guess at what the move saves over the rest of the session. It belongs only in the move's detail."""
    amount = advice.prices.saving(move)
    ahead = advice.prices.horizon
    if move is CONTINUE or amount is None or ahead is None:
        return ""
    outcome = f"save about {words.usd(amount)}" if amount >= 0 else f"lose about {words.usd(-amount)}"
    if advice.inputs.remaining is not None:
        return f"Over {words.count(advice.inputs.remaining, 'more request')}, it would {outcome}."
    # The saving is an average over sessions of many lengths, so the number that goes with it is the mean length.
    requests = round(ahead.mean_requests + 1, -1)
    return f"If about {requests:,.0f} more requests follow, as they do on average, it would {outcome}."


def spend(advice: Advice) -> str:
    measured = advice.spend.conversation_usd
    unlogged = advice.spend.unlogged_usd
    if measured is None:
        return "spend unknown"
    if unlogged is None or unlogged < _HALF_A_CENT:
        return f"{words.usd(measured)} spent"
    about = "about " if advice.spend.unlogged_is_estimate else ""
    return f"{words.usd(measured)} spent, plus {about}{words.usd(unlogged)} that the transcript does not list"


def currency(advice: Advice) -> str:
    """Says which figures are list prices, and which are weighed."""
    weight = advice.inputs.read_weight
    if weight == 1:
        return "All at list prices"
    text = f'Costs are at list prices; "repaid in" counts cache reads at {weight:.0%}, for your plan'
    if advice.plan_is_a_guess:
        return f'{text} (the 1-hour cache suggests that you have one; if not, set billing = "api" in the config)'
    return text


def cost_of_waiting(advice: Advice) -> str:
    """What the user pays for letting a warm cache expire. It is empty unless the expiry is near or certain."""
    expires_at = advice.inputs.cache.expires_at
    if expires_at is None or advice.occasion not in ("expiry", "absence") or advice.recommendation.urgency == "none":
        return ""
    deadline = f"Waiting past {words.clock(expires_at)}"
    compact = advice.prices[COMPACT]
    if advice.recommendation.move is COMPACT and compact.usd is not None and compact.usd_cold is not None:
        return f"{deadline} adds {words.usd(compact.usd_cold - compact.usd)} to compacting"
    if advice.prices.cold_extra is None:
        return ""
    return f"{deadline} adds {words.usd(advice.prices.cold_extra)} to the next request"


def window_title(advice: Advice, now: float) -> str:
    parts = (trouble(advice), cache_of(advice, now), context(advice.inputs), words.clip(advice.session.name, 30))
    return " · ".join(part for part in parts if part)


def line(advice: Advice, now: float, ticking: bool = True) -> str:
    """A status line names no move that the user has passed over, or that is already being made."""
    chosen = advice.recommendation
    move = short_advice(advice) if chosen.move is CONTINUE or chosen.calls_for_a_move else None
    parts = (context(advice.inputs), cache_of(advice, now, ticking), move, trouble(advice))
    return " | ".join(part for part in parts if part)
