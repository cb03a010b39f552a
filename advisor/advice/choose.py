"""Picks one recommendation from the moves that the rules propose, and decides whether it interrupts the user."""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from advisor.advice import activity, reasons
from advisor.advice.advice import Recommendation, Urgency
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.moves.move_prices import MovePrices
from advisor.moves.registry import MOVES
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.pricing.inputs import NotNow, PricingInputs
from advisor.pricing.plan_usage import FullLimit
from advisor.rules import cache_expiring, repeated_call
from advisor.rules.contract import Finding, Occasion, RuleContext

# Advice steps back once it has stood at this many prompts without being followed.
PASSES = 2
# Advice that has stepped back is given again when the stake has grown by this factor.
_LEADS_AGAIN_AT = 2
# A floor, so that doubling a zero saving still raises the threshold.
_LEAST_STAKE = 0.05


class Decision(Struct, frozen=True):
    recommendation: Recommendation
    findings: list[Finding]  # The findings leave out any proposal that cannot be followed now.


class Proposal(Struct, frozen=True):
    """A finding that recommends a move."""

    move: Move
    finding: Finding


class EarlierAdvice(Struct, frozen=True):
    """A reset that led at an earlier prompt, and that the user typed past."""

    stake: float
    occasion: Occasion | None


def decide(context: RuleContext, found: list[Finding], earlier: Callable[[], list[EarlierAdvice]]) -> Decision:
    """Chooses the recommendation from what the rules found.

    `earlier` gives the advice that was not followed, oldest first. That call is slow, so it is made last.
    """
    pause = context.outside.plugin.pause
    if pause:
        paused = Recommendation(CONTINUE, pause.text, "high", command=None, cause="pause")
        return Decision(paused, _without_savings(_safe(context, found)))
    if context.plan.reached:
        return _at_a_limit(context, context.plan.reached, found)
    proposal = best_proposal(context, found)
    undo = change_to_undo(found, proposal)
    if undo:
        reason = reasons.for_switching_back(context, undo, proposal.move if proposal else None)
        switch_back = Recommendation(CONTINUE, reason, "high", command=None, undo=undo.undo)
        return Decision(switch_back, _without_savings(_safe(context, found)))

    findings = _safe(context, found)
    is_mid_turn = activity.is_mid_turn(context.inputs, context.outside)
    if is_mid_turn:
        findings = _without_savings(findings)
    choices = context.inputs.choices
    is_held_back = len(findings) < len(found) or choices.done or choices.wrong_path

    loop = next((each for each in findings if each.rule == repeated_call.NAME), None)
    if loop and (is_mid_turn or context.facts.running):
        reason = reasons.for_a_loop(context, loop)
        return Decision(Recommendation(CONTINUE, reason, "high", command=None, cause="loop"), findings)

    is_asked_for = proposal is not None and proposal.finding.grounds == "the user's word"
    if context.outside.plugin.kept_warm_until and context.is_about_to_expire and not is_asked_for:
        being_done = Recommendation(KEEP_WARM, reasons.for_pings_under_way(context), "none", command=None)
        return Decision(being_done, _without_savings(findings))

    alarm = _expiry_alarm(findings)
    if proposal is None and alarm is None:
        reason = reasons.for_continuing(context, is_held_back)
        return Decision(Recommendation(CONTINUE, reason, "none", command=None), findings)

    chosen = _call_to_act(context, proposal, alarm, is_held_back)
    why_quiet = _why_step_back(context, proposal, earlier) if proposal else None
    if why_quiet:
        # Passing advice over ends the interruptions, and never changes the answer.
        chosen = replace(chosen, reason=f"{chosen.reason} {why_quiet}", urgency="none", is_quiet=True)
        findings = [replace(each, severity="warning") if each is alarm else each for each in findings]
    return Decision(chosen, findings)


def _at_a_limit(context: RuleContext, limit: FullLimit, found: list[Finding]) -> Decision:
    """The API refuses every request, so neither a summary nor a ping can be had, and nothing is urgent."""
    findings = [
        each for each in _safe(context, found) if each.about is not COMPACT and each.rule != cache_expiring.NAME
    ]
    proposal = best_proposal(context, findings)
    move = proposal.move if proposal else CONTINUE
    reason = reasons.for_a_limit(context, limit, proposal.finding.message if proposal else None)
    return Decision(Recommendation(move, reason, "none", context.prices[move].command, cause="limit"), findings)


def best_proposal(context: RuleContext, findings: Iterable[Finding]) -> Proposal | None:
    """The proposal to follow. None means continue."""
    is_mid_turn = activity.is_mid_turn(context.inputs, context.outside)
    proposals = []
    for finding in _safe(context, findings):
        move = finding.about
        if move is None or finding.grounds is None:
            continue
        if context.prices[move].unavailable:
            continue
        if is_mid_turn and finding.grounds != "deadline":
            continue
        if move is COMPACT and finding.grounds == "deadline" and _may_never_return(context):
            continue
        proposals.append(Proposal(move, finding))

    def rank(proposal: Proposal) -> tuple[bool, bool, float, bool]:
        """The user's word comes first, then a dead end, then the cheapest move, then any reason but a saving."""
        grounds = proposal.finding.grounds
        cost = _cost(context.prices, proposal.move)
        return grounds != "the user's word", not _is_dead_end(proposal.finding), cost, grounds == "saving"

    if _trim_can_replace_compaction(context):
        proposals = [_trim_in_place_of_compaction(context, each) for each in proposals]
    best = min(proposals, key=rank, default=None)
    if best is None or best.finding.grounds in ("the user's word", "evidence"):
        return best

    # The lead passes to any move that forgets less and saves about as much, and may then pass on again.
    for proposal in sorted(proposals, key=lambda each: (-each.move.forgets, rank(each))):
        if proposal.move is COMPACT and context.inputs.cache.lost_history:
            continue  # A cold compaction's extra cost is certain and paid at once, however small beside the saving.
        forgets_less = proposal.move.forgets < best.move.forgets
        if forgets_less and context.prices.saves_about_as_much(proposal.move, best.move):
            best = proposal
    return best


def _may_never_return(context: RuleContext) -> bool:
    """At an expiry, a summary may be wasted. With the plugin, pings or a later trim keep the choice open."""
    return context.occasion == "expiry" and context.prices.materials.has_plugin


def _trim_can_replace_compaction(context: RuleContext) -> bool:
    """A cold compaction pays to write the whole context, only to throw it away, and a trim avoids that.

    Before an auto-compaction, a trim that saves money puts the summary off, perhaps until the work is done.
    """
    if not context.can_lead_with_a_trim:
        return False
    if context.occasion == "auto-compact":
        return (context.prices.saving(TRIM) or 0) > 0
    return context.occasion == "cold return"


def _trim_in_place_of_compaction(context: RuleContext, proposal: Proposal) -> Proposal:
    if proposal.move is not COMPACT:
        return proposal
    return Proposal(TRIM, replace(proposal.finding, message=reasons.for_trim_over_compaction(context), about=TRIM))


def change_to_undo(findings: Iterable[Finding], proposal: Proposal | None) -> Finding | None:
    """A change of model, effort or speed that can still be undone. Undoing is free, so it is cheaper than any reset."""
    if proposal and proposal.finding.grounds in ("the user's word", "evidence"):
        return None
    for finding in findings:
        if finding.undo:
            return finding
    return None


def _expiry_alarm(findings: Iterable[Finding]) -> Finding | None:
    for finding in findings:
        if finding.severity == "alarm" and finding.rule == cache_expiring.NAME:
            return finding
    return None


def stake(prices: MovePrices, move: Move) -> float:
    """A measure of what the move saves: in dollars, or for a model with no price in the tokens that it removes."""
    saving = prices.saving(move)
    if saving is None:
        return max(_LEAST_STAKE, prices.shed(move))
    inputs = prices.inputs
    if inputs.remaining is None:
        # A larger context is expected to end sooner. Without this correction its stake might never double.
        saving *= priors.median_remaining(0) / inputs.median_remaining
    return max(_LEAST_STAKE, saving)


def refusal(prices: MovePrices, move: Move, occasion: Occasion | None) -> NotNow:
    """The record to keep when the user answers this advice with "not now"."""
    return NotNow(stake(prices, move), _occasion_id(prices.inputs, occasion))


def refusal_of_every_reset(prices: MovePrices, occasion: Occasion | None) -> NotNow:
    """The record to keep after an undo, which says "not now" to whichever reset leads."""
    resets = [move for move in MOVES if move.forgets and not prices[move].unavailable]
    largest_stake = max((stake(prices, move) for move in resets), default=_LEAST_STAKE)
    return NotNow(largest_stake, _occasion_id(prices.inputs, occasion))


def was_refused(inputs: PricingInputs, occasion: Occasion) -> bool:
    """Whether the user said "not now", or undid a move, on this very occasion."""
    not_now = inputs.choices.not_now
    return not_now is not None and not_now.occasion == _occasion_id(inputs, occasion)


def _stake_passed_over(stakes: Iterable[float]) -> float:
    """The stake at which the advice last stepped back, given the stake of each earlier advice, oldest first."""
    passed_over = 0.0
    passes = 0
    for at_stake in stakes:
        if at_stake < _LEADS_AGAIN_AT * passed_over:
            continue
        passes += 1
        if passes == PASSES:
            passed_over = at_stake
            passes = 0
    return passed_over


def _safe(context: RuleContext, findings: Iterable[Finding]) -> list[Finding]:
    """Leaves out the proposals that would lose work which is still running."""
    if not context.facts.running:
        return list(findings)
    return [each for each in findings if not (each.about and each.about.drops_running_work)]


def _without_savings(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.grounds != "saving"]


def _cost(prices: MovePrices, move: Move) -> float:
    """The cost by which moves are ranked: dollars, or for a model with no price the tokens that the move leaves."""
    priced = prices[move]
    if priced.horizon_usd is not None:
        return priced.horizon_usd
    return priced.context_after or math.inf


def _occasion_id(inputs: PricingInputs, occasion: Occasion | None) -> str:
    """Tells one occasion from the next. A request ends any occasion except a coming auto-compaction."""
    if occasion is None:
        return ""
    if occasion == "auto-compact":
        return occasion
    return f"{occasion} {inputs.reading.last_request}"


def _why_step_back(context: RuleContext, proposal: Proposal, earlier: Callable[[], list[EarlierAdvice]]) -> str | None:
    """The reason to keep quiet about this proposal, if there is one."""
    if proposal.finding.grounds == "the user's word":
        return None

    if context.occasion:
        if was_refused(context.inputs, context.occasion):
            return reasons.SAID_NOT_THIS_TIME
        # A prompt ends every other occasion, but the approach of an auto-compaction can last for many.
        if context.occasion == "auto-compact" and any(each.occasion == "auto-compact" for each in earlier()[-1:]):
            return reasons.WARNED_EARLIER
        return None

    not_now = context.inputs.choices.not_now
    at_stake = stake(context.prices, proposal.move)
    if not_now and at_stake < _LEADS_AGAIN_AT * not_now.stake:
        return reasons.SAID_NOT_NOW

    if _is_dead_end(proposal.finding):
        return None  # Earlier advice was about the context's size, and says nothing about this.
    if at_stake < _LEADS_AGAIN_AT * _stake_passed_over(each.stake for each in earlier()):
        return reasons.STOOD_EARLIER
    return None


def _is_dead_end(finding: Finding) -> bool:
    return finding.grounds == "evidence" and finding.about not in (COMPACT, TRIM)


def _call_to_act(
    context: RuleContext, proposal: Proposal | None, alarm: Finding | None, is_held_back: bool
) -> Recommendation:
    """The recommendation when there is a proposal, an alarm, or both."""
    move = CONTINUE
    message = None
    command = None
    urgency: Urgency = "high"
    if alarm:
        message = alarm.message
        command = alarm.command
    if proposal:
        move = proposal.move
        message = proposal.finding.message
        command = context.prices[move].command or command
        if context.occasion is None:
            urgency = "low"
        elif move is TRIM and context.is_about_to_expire:
            urgency = "none"  # It costs about the same on the user's return, and then it is called for.

    reason = reasons.for_acting(context, move, message, is_held_back)
    return Recommendation(move, reason, urgency, command)
