"""One recommendation from the moves that rules propose. Most of the work is knowing when to keep quiet."""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct

from advisor import words
from advisor.advice.advice import Recommendation, Urgency
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.move import Move
from advisor.moves.prices import MovePrices
from advisor.moves.registry import PUBLIC
from advisor.pricing.inputs import PricingInputs, Refusal
from advisor.rules.contract import Finding, Occasion, RuleContext

PASSES = 2  # prompts typed past the advice, after which it steps back
_LEADS_AGAIN_AT = 2  # times the stake that was passed over
_LEAST_STAKE = 0.05  # so that nothing, doubled, is something
LONGEST_SILENCE = 2 * 3600  # seconds; past it, an unfinished turn has no break to wait for


class Decision(Struct, frozen=True):
    recommendation: Recommendation
    findings: list[Finding]  # less the proposals that may not be made now


def is_working(inputs: PricingInputs) -> bool:
    reading = inputs.reading
    return reading.busy and inputs.now - (reading.touched or inputs.now) < LONGEST_SILENCE


def decide(context: RuleContext, found: list[Finding], passed_over: Callable[[], float]) -> Decision:
    """`passed_over` gives the stake that the user last typed past. It is asked only if that matters."""
    safe = [each for each in found if not (each.about and each.about.drops_running_work and context.facts.running)]
    leading, stepped_back = best(context, safe), False
    if leading and leading.grounds != "the user's word" and _was_refused(context, leading, passed_over):
        leading, stepped_back = None, True
    if stepped_back or is_working(context.inputs):
        safe = [each for each in safe if each.grounds != "saving"]
    alarm = next((each for each in safe if each.severity == "alarm" and each.command), None)
    if leading and leading.about:
        move, reason = leading.about, leading.message
        urgency: Urgency = "high" if context.occasion else "low"
    elif alarm:
        move, reason, urgency = CONTINUE, alarm.message, "high"
    else:
        move, reason, urgency = CONTINUE, _why_continue(context, stepped_back), "none"
    is_held = len(safe) < len(found) or context.inputs.hints.done or context.inputs.hints.wrong_path
    if context.facts.running and (is_held or move is not CONTINUE):
        running = f"Still running: {words.some([job.label for job in context.facts.running], 2)}."
        reason = (
            f"{running} Other moves can wait for that." if move is CONTINUE and not alarm else f"{reason} {running}"
        )
    command = context.prices[move].command or (alarm.command if alarm else None)
    return Decision(Recommendation(move, reason, urgency, command), safe)


def best(context: RuleContext, findings: Iterable[Finding]) -> Finding | None:
    """The proposal to follow, before any stepping back. None means continue."""
    prices, working = context.prices, is_working(context.inputs)
    ranked = [
        (each.grounds != "the user's word", _cost(prices, each.about), each.grounds == "saving", index, each)
        for index, each in enumerate(findings)
        if each.about and each.about in PUBLIC and each.grounds and (each.grounds == "deadline" or not working)
        if not prices[each.about].unavailable
    ]
    return min(ranked)[-1] if ranked else None


def _cost(prices: MovePrices, move: Move) -> float:
    priced = prices[move]
    return priced.horizon_usd if priced.horizon_usd is not None else priced.context_after or math.inf


def stake(prices: MovePrices, move: Move) -> float:
    """In dollars, or else in tokens shed."""
    saving = prices.saving(move)
    return max(_LEAST_STAKE, prices.shed(move) if saving is None else saving)


def refusal(prices: MovePrices, move: Move, occasion: Occasion | None) -> Refusal:
    """What "not now" means, said of this advice."""
    return Refusal(stake(prices, move), _this_occasion(prices.inputs, occasion))


def _this_occasion(inputs: PricingInputs, occasion: Occasion | None) -> str:
    """The next request ends any occasion but a coming auto-compaction."""
    if occasion == "auto-compact":
        return occasion
    return f"{occasion} {inputs.reading.last_request}" if occasion else ""


def _was_refused(context: RuleContext, leading: Finding, passed_over: Callable[[], float]) -> bool:
    said = context.inputs.hints.not_now
    if context.occasion:
        return said is not None and said.occasion == _this_occasion(context.inputs, context.occasion)
    at_stake = stake(context.prices, leading.about or CONTINUE)
    if said and at_stake < _LEADS_AGAIN_AT * said.stake:
        return True
    is_news = leading.grounds == "evidence" and leading.about is not COMPACT  # earlier advice was about something else
    return not is_news and at_stake < _LEADS_AGAIN_AT * passed_over()


def stake_passed_over(stakes: Iterable[float | None]) -> float:
    """`stakes` has one for each prompt since the last reset, oldest first, or None where no reset was due."""
    refused, passes = 0.0, 0
    for each in stakes:
        if each is not None and each >= _LEADS_AGAIN_AT * refused:
            passes += 1
            if passes == PASSES:
                refused, passes = each, 0
    return refused


def _why_continue(context: RuleContext, stepped_back: bool) -> str:
    inputs, prices = context.inputs, context.prices
    savings = [saving for move in (COMPACT, HANDOFF) if (saving := prices.saving(move)) is not None]
    if is_working(inputs):
        return "Each of its requests keeps the cache warm. Other moves can wait until it finishes."
    if inputs.reading.prefix.context is None:
        return "The context is fresh, so there is nothing to shed."
    if stepped_back:
        return "You passed on shrinking the context. It comes up again when more is at stake."
    if inputs.tariff is None:
        return "Nothing calls for another move. This model has no price, so costs were not compared."
    if inputs.cache.lost_history:
        return f"Resuming costs {words.usd(prices[CONTINUE].usd)} once, and no safe move saves enough."
    if not savings:
        return "Nothing calls for another move."
    if max(savings) > 0:
        return "Shrinking the context would not save enough yet to be worth the detail lost."
    if break_even := prices.break_even(COMPACT):
        return f"Compacting would take {words.count(break_even, 'request')} to repay itself."
    return "The context is too small to be worth shrinking."
