"""The panel that shows the recommendation, with the buttons that answer it."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.reactive import var
from textual.widgets import Button

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.moves.handoff import HANDOFF
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.widgets.panels.base import STRONG, Panel, Words

_URGENCIES = ("none", "low", "high")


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
        self._offer = Words(id="offer")
        self._do = KeyButton("space", "Do it", "do", primary=True)
        self._keep_warm = KeyButton("s", "Keep warm", "keep_warm")
        self._not_now = KeyButton("z", "Not now", "not_now")
        yield self._headline
        yield self._reason
        yield self._offer
        yield HorizontalGroup(self._do, self._keep_warm, self._not_now)

    def watch_selected(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        self._show_headline(advice)
        offer = phrases.offer(advice)
        self._offer.say(offer.message if offer else "")

        is_recommended = self.selected is advice.recommendation.move and self.state.leading_keep_warm is None
        self._show_do_button(advice, is_recommended)
        self._show_keep_warm_button(advice)
        self._not_now.display = is_recommended and self.selected is not CONTINUE

    def _show_headline(self, advice: Advice) -> None:
        keep_warm = self.state.leading_keep_warm
        if keep_warm:
            self._set_urgency("none")
            self._headline.say(("KEEPING WARM", STRONG), f" {keep_warm.end_text}")
            self._reason.say(keep_warm.next_step_text + keep_warm.caps_text)
            return
        self._set_urgency(advice.recommendation.urgency)
        what, when = phrases.headline(advice)
        self._headline.say((what, STRONG), f", {when}" if when else "")
        self._reason.say(_reason(advice))

    def _set_urgency(self, urgency: str) -> None:
        self.update_classes({f"-{name}": name == urgency for name in _URGENCIES})

    def _show_do_button(self, advice: Advice, is_recommended: bool) -> None:
        # Without the plugin a move is copied, except that a hook can deliver a handoff's brief.
        is_by_hook = self.selected is HANDOFF and self.state.can_deliver_brief
        verb = "Copy"
        if self.state.plugin.is_connected or is_by_hook:
            verb = "Do"
        if is_recommended:
            self._do.relabel(f"{verb} it")
        else:
            self._do.relabel(f"{verb} {self.selected.name}")
        has_action = advice.prices[self.selected].action is not None
        is_under_way = self.selected is KEEP_WARM and self.state.plugin.keep_warm is not None
        self._do.display = has_action and not is_under_way

    def _show_keep_warm_button(self, advice: Advice) -> None:
        if self.state.plugin.keep_warm:
            self._keep_warm.relabel("Let it go")
            self._keep_warm.display = True
            return
        is_at_risk = advice.inputs.reply_chance < 1 and not advice.prices[KEEP_WARM].unavailable
        self._keep_warm.relabel("Keep warm")
        self._keep_warm.display = is_at_risk and self.selected is not KEEP_WARM


def _reason(advice: Advice) -> str:
    chosen = advice.recommendation
    saving = advice.prices.saving(chosen.move)
    if chosen.move is CONTINUE or not saving or saving < 0.005 or "saves" in chosen.reason:
        return chosen.reason
    return f"{chosen.reason} It saves about {words.usd(saving)} in the long run."
