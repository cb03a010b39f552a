"""The panel that shows the recommendation, with the buttons that answer it."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.reactive import var
from textual.widgets import Button

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live import headlines
from advisor.live.app_state import AppState
from advisor.live.headlines import Headline
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.widgets.keys import PAUSE_KEYS
from advisor.widgets.panels.base import STRONG, GrowingPanel, Words, addressed

_URGENCIES = ("none", "low", "high")


def verb_for(state: AppState, move: Move) -> str:
    """Without the plugin a move is only copied, except that a hook can deliver a handoff's brief."""
    is_by_hook = move is HANDOFF and state.can_deliver_brief
    if state.plugin.is_connected or is_by_hook:
        return "Do"
    return "Copy"


def has_said_back_at(state: AppState) -> bool:
    if state.plugin.is_connected:
        return state.plugin.has_plan
    return state.advice is not None and state.advice.inputs.choices.away_until is not None


def back_at_label(state: AppState) -> str:
    return "I'm back" if has_said_back_at(state) else "Back at…"


def automatic_label(state: AppState) -> str:
    automatic = state.plugin.automatic
    return "Resume" if automatic.is_paused or automatic.stop_notices else "Pause"


def can_be_done(state: AppState, advice: Advice, move: Move) -> bool:
    """Whether to offer the key that makes the move. What the plugin would refuse is not offered."""
    if advice.prices[move].action is None or state.plugin.is_acting or advice.obstacle_to(move):
        return False
    return move is not KEEP_WARM or advice.kept_warm_until is None


class KeyButton(Button, can_focus=False):
    """A button that shows its shortcut key. It never takes the focus, so the arrow keys still work elsewhere."""

    def __init__(self, key: str, label: str, action: str, primary: bool = False) -> None:
        super().__init__(variant="primary" if primary else "default", action=addressed(action), compact=True)
        self._key_prefix = f"{key} " if key else ""
        self.active_effect_duration = 0
        self.relabel(label)

    def relabel(self, label: str) -> None:
        content = Content.assemble((self._key_prefix, "dim not bold"), label)
        if content.plain != str(self.label):
            self.label = content
            self.styles.width = content.cell_length + 2  # An automatic width can keep the size of the first label.


class RecommendationPanel(GrowingPanel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._headline = Words(id="order")
        self._reason = Words(id="reason")
        self._loses = Words(id="loses", classes="muted")
        self._offer = Words(id="offer")
        self._obstacle = Words(id="obstacle")
        self._stopped = Words(id="stopped")
        yield from (self._headline, self._reason, self._loses, self._offer, self._obstacle, self._stopped)
        self._do = KeyButton("space", "Do it", "do", primary=True)
        self._back_at = KeyButton("s", "Back at…", "back_at")
        self._not_now = KeyButton("z", "Not now", "not_now")
        self._automatic = KeyButton("a", "Pause", "app.switch_automatic")
        self._buttons = HorizontalGroup(self._do, self._back_at, self._not_now, self._automatic)
        self._answers = {
            answer: KeyButton(binding.key, binding.description, binding.action)
            for answer, binding in PAUSE_KEYS.items()
        }
        self._pause_buttons = HorizontalGroup(*self._answers.values())
        yield from (self._buttons, self._pause_buttons)

    def watch_selected(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        leading = headlines.of(self.state, advice)
        self.update_classes({f"-{name}": name == leading.urgency for name in _URGENCIES})
        self._headline.say((leading.what, STRONG), leading.when)
        self._reason.say(leading.reason)
        self._loses.say(f"Loses: {leading.move.loses}" if leading.move and leading.move.forgets else "")
        offer = phrases.offer(advice)
        self._offer.say(offer.message if offer else "")
        self._obstacle.say(advice.obstacle_to(self.selected) or "")
        self._stopped.say(" ".join(self.state.plugin.automatic.stop_notices))
        self._buttons.display = advice.pause is None
        self._pause_buttons.display = advice.pause is not None
        if advice.pause:
            for answer, button in self._answers.items():
                button.display = answer in advice.pause.options
        else:
            self._show_buttons(advice, leading)

    def _show_buttons(self, advice: Advice, leading: Headline) -> None:
        """A button stands only under a headline that it answers. The row of keys has the others."""
        state = self.state
        is_leading = self.selected is leading.move
        verb = verb_for(state, self.selected)
        self._do.relabel(f"{verb} it" if is_leading else f"{verb} {self.selected.name}")
        is_users_own_pick = self.selected is not advice.recommendation.move
        is_for_now = is_leading and (leading.urgency != "none" or advice.recommendation.is_quiet)
        self._do.display = can_be_done(state, advice, self.selected) and (is_for_now or is_users_own_pick)

        is_called_for = is_leading and advice.recommendation.calls_for_a_move
        self._not_now.relabel("Cancel" if leading.subject == "order" else "Not now")
        self._not_now.display = leading.subject == "order" or is_called_for

        is_at_risk = advice.inputs.reply_chance < 1 and advice.recommendation.urgency == "high"
        offers_a_plan = is_at_risk and not has_said_back_at(state) and self.selected is not KEEP_WARM
        self._back_at.relabel(back_at_label(state))
        self._back_at.display = leading.subject == "absence" or (leading.subject == "advice" and offers_a_plan)

        self._automatic.relabel(automatic_label(state))
        self._automatic.display = leading.subject == "automatic" or bool(state.plugin.automatic.stop_notices)
