"""The panel that shows the recommendation, with the buttons that answer it."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.reactive import var
from textual.widgets import Button

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live.app_state import AppState
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.widgets.panels.base import STRONG, Panel, Words

_URGENCIES = ("none", "low", "high")
_USUAL_ROWS = 8


class Headline(NamedTuple):
    what: str
    when: str  # This follows `what` directly, so it begins with its own comma or space.
    reason: str
    urgency: str


def headline(state: AppState, advice: Advice) -> Headline:
    """What leads the screen, at every size: a move that is already ordered, or else the recommendation."""
    if state.plugin.is_acting:
        return Headline("UNDER WAY", "", "Claude Code is making the move. Its screen shows the progress.", "low")
    if state.plugin.waiting_move:
        return Headline("ORDERED", ", for the end of this turn", state.plugin.waiting_move, "low")
    keep_warm = state.leading_keep_warm
    if keep_warm:
        reason = keep_warm.next_step_text + keep_warm.caps_text
        return Headline("KEEPING WARM", f" {keep_warm.end_text}", reason, "none")
    what, when = phrases.headline(advice)
    reason = _reason(advice).removeprefix(f"{when}. ")
    if when:
        when = f", {when}"
    urgency = "high" if advice.needs_answer or advice.plan.reached else advice.recommendation.urgency
    return Headline(what, when, reason, urgency)


def move_with_a_loss(state: AppState, advice: Advice) -> Move | None:
    """The move whose loss the card names: the recommended one, if it leads the screen and forgets something."""
    move = advice.recommendation.move
    if state.plugin.waiting_move or state.leading_keep_warm or not move.forgets:
        return None
    return move


def verb_for(state: AppState, move: Move) -> str:
    """Without the plugin a move is only copied, except that a hook can deliver a handoff's brief."""
    is_by_hook = move is HANDOFF and state.can_deliver_brief
    if state.plugin.is_connected or is_by_hook:
        return "Do"
    return "Copy"


def can_be_done(state: AppState, advice: Advice, move: Move) -> bool:
    """Whether to offer the key that makes the move. What the plugin would refuse is not offered."""
    if advice.prices[move].action is None or state.plugin.is_acting or advice.obstacle_to(move):
        return False
    return move is not KEEP_WARM or advice.kept_warm_until is None


class KeyButton(Button, can_focus=False):
    """A button that shows its shortcut key. It never takes the focus, so the arrow keys still work elsewhere."""

    def __init__(self, key: str, label: str, action: str, primary: bool = False) -> None:
        super().__init__(variant="primary" if primary else "default", action=f"screen.{action}", compact=True)
        self._key_prefix = f"{key} " if key else ""
        self.active_effect_duration = 0
        self.relabel(label)

    def relabel(self, label: str) -> None:
        content = Content.assemble((self._key_prefix, "dim not bold"), label)
        if content.plain != str(self.label):
            self.label = content
            self.refresh(layout=True)


class RecommendationPanel(Panel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._headline = Words(id="order")
        self._reason = Words(id="reason")
        self._loses = Words(id="loses", classes="muted")
        self._offer = Words(id="offer")
        self._obstacle = Words(id="obstacle")
        self._do = KeyButton("space", "Do it", "do", primary=True)
        self._keep_warm = KeyButton("s", "Keep warm", "keep_warm")
        self._not_now = KeyButton("z", "Not now", "not_now")
        yield self._headline
        yield self._reason
        yield self._loses
        yield self._offer
        yield self._obstacle
        yield HorizontalGroup(self._do, self._keep_warm, self._not_now)

    def watch_selected(self) -> None:
        self.watch_state()

    def on_resize(self) -> None:
        """A long recommendation takes its rows from the margins, so that the table of moves stays whole."""
        self.screen.set_class(self.size.height > _USUAL_ROWS, "-wordy")

    def show(self, advice: Advice) -> None:
        leading = headline(self.state, advice)
        self.update_classes({f"-{name}": name == leading.urgency for name in _URGENCIES})
        self._headline.say((leading.what, STRONG), leading.when)
        self._reason.say(leading.reason)
        offer = phrases.offer(advice)
        self._offer.say(offer.message if offer else "")
        self._obstacle.say(advice.obstacle_to(self.selected) or "")

        is_ordered = bool(self.state.plugin.waiting_move)
        is_leading = not (is_ordered or self.state.plugin.is_acting) and self.state.leading_keep_warm is None
        move = advice.recommendation.move
        loses = ""
        if move_with_a_loss(self.state, advice):
            loses = f"Loses: {move.loses}"
        self._loses.say(loses)

        is_recommended = is_leading and self.selected is move
        self._show_do_button(advice, is_recommended)
        self._show_keep_warm_button(advice)
        self._not_now.relabel("Cancel" if is_ordered else "Not now")
        self._not_now.display = is_ordered or (is_recommended and advice.recommendation.calls_for_a_move)

    def _show_do_button(self, advice: Advice, is_recommended: bool) -> None:
        verb = verb_for(self.state, self.selected)
        if is_recommended:
            self._do.relabel(f"{verb} it")
        else:
            self._do.relabel(f"{verb} {self.selected.name}")
        self._do.display = can_be_done(self.state, advice, self.selected)

    def _show_keep_warm_button(self, advice: Advice) -> None:
        if self.state.leading_keep_warm:
            self._keep_warm.relabel("Stop pings")
            self._keep_warm.display = True
            return
        is_at_risk = advice.inputs.reply_chance < 1 and not advice.prices[KEEP_WARM].unavailable
        self._keep_warm.relabel("Keep warm")
        is_settled = advice.kept_warm_until or advice.plan.reached
        self._keep_warm.display = is_at_risk and not is_settled and self.selected is not KEEP_WARM


def _reason(advice: Advice) -> str:
    chosen = advice.recommendation
    cost_of_waiting = phrases.cost_of_waiting(advice)
    if cost_of_waiting and chosen.move.forgets:
        return f"{chosen.reason} {cost_of_waiting}."
    return chosen.reason
