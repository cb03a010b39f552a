"""Picks one recommendation from the moves that the rules propose, and decides when to keep quiet."""

import math
from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from advisor.advice import activity, reasons
from advisor.advice.advice import Recommendation, Urgency
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move import Move
from advisor.moves.move_prices import MovePrices
from advisor.moves.registry import MOVES
from advisor.moves.trim import TRIM
from advisor.pricing import priors
from advisor.pricing.inputs import NotNow, PricingInputs
from advisor.rules.contract import Finding, Occasion, RuleContext
from advisor.trim import when_to_trim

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


def decide(context: RuleContext, found: list[Finding], passed_over: Callable[[], float]) -> Decision:
    """Chooses the recommendation from what the rules found.

    `passed_over` gives the stake of the earlier advice that was not followed. That call is slow, so it is made last.
    """
    proposal = best_proposal(context, found)
    undo = change_to_undo(found, proposal)
    if undo:
        reason = reasons.for_switching_back(context, undo, proposal.move if proposal else None)
        switch_back = Recommendation(CONTINUE, reason, "high", command=None, undo=undo.undo)
        return Decision(switch_back, _without_savings(_safe(context, found)))

    why_quiet = None
    if proposal:
        why_quiet = _why_step_back(context, proposal, passed_over)
    if why_quiet:
        # The cheapest move has stepped back, but a dearer one may rest on new evidence.
        proposal = best_proposal(context, filter(_is_new_evidence, found))
        if proposal and _why_step_back(context, proposal, passed_over):
            proposal = None

    findings = _safe(context, found)
    if why_quiet or activity.is_mid_turn(context.inputs, context.outside):
        findings = _without_savings(findings)

    choices = context.inputs.choices
    is_held_back = len(findings) < len(found) or choices.done or choices.wrong_path
    alarm = _alarm_with_a_remedy(findings)
    if proposal or alarm:
        return Decision(_call_to_act(context, proposal, alarm, is_held_back), findings)

    reason = reasons.for_continuing(context, is_held_back, why_quiet)
    return Decision(Recommendation(CONTINUE, reason, "none", command=None), findings)


def best_proposal(context: RuleContext, findings: Iterable[Finding]) -> Proposal | None:
    """The proposal to follow, before any stepping back. None means continue."""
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
        proposals.append(Proposal(move, finding))

    def rank(proposal: Proposal) -> tuple[bool, float, bool]:
        """What the user asked for comes first, then the cheapest move, then any reason other than a saving."""
        grounds = proposal.finding.grounds
        return grounds != "the user's word", _cost(context.prices, proposal.move), grounds == "saving"

    if context.inputs.cache.lost_history and when_to_trim.makes_room(context.prices):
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


def _trim_in_place_of_compaction(context: RuleContext, proposal: Proposal) -> Proposal:
    """A cold compaction pays to write the whole context, only to throw it away. A trim avoids that."""
    if proposal.move is not COMPACT:
        return proposal
    message = reasons.cold_trim(context)
    return Proposal(TRIM, replace(proposal.finding, message=message, about=TRIM))


def change_to_undo(findings: Iterable[Finding], proposal: Proposal | None) -> Finding | None:
    """A change of model, effort or speed that can still be undone. Undoing is free, so it is cheaper than any reset."""
    if proposal and proposal.finding.grounds in ("the user's word", "evidence"):
        return None
    for finding in findings:
        if finding.undo:
            return finding
    return None


def _alarm_with_a_remedy(findings: Iterable[Finding]) -> Finding | None:
    for finding in findings:
        if finding.severity == "alarm" and finding.command:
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


def stake_passed_over(stakes: Iterable[float]) -> float:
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


def _why_step_back(context: RuleContext, proposal: Proposal, passed_over: Callable[[], float]) -> str | None:
    """The reason to keep quiet about this proposal, if there is one."""
    if proposal.finding.grounds == "the user's word":
        return None

    not_now = context.inputs.choices.not_now
    if context.occasion:
        if not_now and not_now.occasion == _occasion_id(context.inputs, context.occasion):
            return reasons.SAID_NOT_NOW if proposal.move.forgets else reasons.SAID_NO_TO_PINGS
        return None

    at_stake = stake(context.prices, proposal.move)
    if not_now and at_stake < _LEADS_AGAIN_AT * not_now.stake:
        return reasons.SAID_NOT_NOW

    if _is_new_evidence(proposal.finding):
        return None
    if at_stake < _LEADS_AGAIN_AT * passed_over():
        return reasons.STOOD_EARLIER
    return None


def _is_new_evidence(finding: Finding) -> bool:
    """Earlier advice was about shrinking the context, so it says nothing about evidence such as a dead end."""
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

    reason = reasons.for_acting(context, move, message, is_held_back)
    return Recommendation(move, reason, urgency, command)
