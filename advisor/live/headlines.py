"""What leads the app's screen, at every size: what the plugin is doing or will do, or else the recommendation."""

from typing import Literal, NamedTuple

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice, Urgency
from advisor.history.account.account_entries import saved_or_lost
from advisor.live.app_state import AppState
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move


class Headline(NamedTuple):
    """Its subject decides which buttons stand below it."""

    subject: Literal["pause", "acting", "order", "absence", "automatic", "advice"]
    what: str
    when: str  # This follows `what` directly, so it begins with its own punctuation or space.
    reason: str
    urgency: Urgency
    move: Move | None = None  # The move that the headline recommends, if it recommends one.


def of(state: AppState, advice: Advice) -> Headline:
    plugin = state.plugin
    if advice.pause:
        return Headline("pause", "PAUSED", f": {advice.pause.title}", advice.pause.text, "high")
    if plugin.is_acting:
        return Headline("acting", "UNDER WAY", "", "Claude Code is making the move, and shows its progress.", "low")
    if plugin.waiting_move:
        return Headline("order", "ORDERED", ", for the end of this turn", plugin.waiting_move, "low")
    if phrases.is_left_to_the_plugin(advice):
        if plugin.has_plan:
            return _of_absence(state, advice)
        if plugin.automatic.next_step:
            return _of_automatic(state, advice)
    return _of_recommendation(advice)


def _of_absence(state: AppState, advice: Advice) -> Headline:
    keep_warm = state.plugin.keep_warm
    if keep_warm:
        reason = keep_warm.next_step_text + keep_warm.caps_text
        return Headline("absence", "KEEPING WARM", f" {keep_warm.end_text}", reason, "none")
    back_at = advice.inputs.choices.away_until
    when = f" until {words.clock(back_at)}" if back_at else ""
    return Headline("absence", "AWAY", when, "No pings are sent. It trims before your next prompt.", "none")


def _of_automatic(state: AppState, advice: Advice) -> Headline:
    sentences = []
    if state.week_usd is not None:
        sentences.append(f"This week it has {saved_or_lost(state.week_usd)}.")
    keep_warm = state.plugin.keep_warm
    if keep_warm and keep_warm.is_noteworthy:
        sentences.append(keep_warm.next_step_text + keep_warm.caps_text)
    sentences.append(phrases.best_by_hand(advice))
    when = f", {state.plugin.automatic.next_step}"
    return Headline("automatic", "AUTOMATIC", when, " ".join(sentences).strip(), "none")


def _of_recommendation(advice: Advice) -> Headline:
    chosen = advice.recommendation
    what, when = phrases.headline(advice)
    reason = chosen.reason.removeprefix(f"{when}. ")
    cost_of_waiting = phrases.cost_of_waiting(advice)
    if cost_of_waiting and chosen.move.forgets:
        reason = f"{reason} {cost_of_waiting}."
    urgency = "high" if advice.needs_answer or chosen.cause else chosen.urgency
    move = None if chosen.move is CONTINUE else chosen.move
    return Headline("advice", what, f", {when}" if when else "", reason, urgency, move)
