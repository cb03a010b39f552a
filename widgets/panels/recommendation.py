"""The recommendation, with the buttons that answer it."""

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
    """It shows its key, and leaves the focus where the arrow keys are needed."""

    def __init__(self, key: str, label: str, action: str, primary: bool = False) -> None:
        super().__init__(variant="primary" if primary else "default", action=f"screen.{action}", compact=True)
        self._key = key
        self.active_effect_duration = 0
        self.relabel(label)

    def relabel(self, label: str) -> None:
        content = Content.assemble((f"{self._key} " if self._key else "", "dim not bold"), label)
        if content.plain != str(self.label):
            self.label = content
            self.refresh(layout=True)


class RecommendationPanel(Panel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._order, self._reason, self._offer = Words(id="order"), Words(id="reason"), Words(id="offer")
        self._do = KeyButton("space", "Do it", "do", primary=True)
        self._keep, self._not_now = KeyButton("s", "Keep warm", "keep_warm"), KeyButton("z", "Not now", "not_now")
        yield from (self._order, self._reason, self._offer, HorizontalGroup(self._do, self._keep, self._not_now))

    def watch_selected(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        chosen, keeping = advice.recommendation, self.state.plugin.keep_warm
        is_settled = self.state.leading_keep_warm is not None
        self.update_classes({f"-{each}": each == ("none" if is_settled else chosen.urgency) for each in _URGENCIES})
        if keeping and is_settled:
            self._order.say(("KEEPING WARM", STRONG), f" {keeping.end_text}")
            self._reason.say(keeping.next_step_text + keeping.caps_text)
        else:
            order, when = phrases.headline(advice)
            self._order.say((order, STRONG), f", {when}" if when else "")
            self._reason.say(_reason(advice))
        offer = phrases.offer(advice)
        self._offer.say(offer.message if offer else "")
        is_recommended = self.selected is chosen.move and not is_settled
        # Without the plugin a move is copied, except that a hook can deliver a handoff's brief.
        is_by_hook = self.selected is HANDOFF and self.state.can_deliver_brief
        verb = "Do" if self.state.plugin.is_connected or is_by_hook else "Copy"
        self._do.relabel(f"{verb} {'it' if is_recommended else self.selected.name}")
        self._do.display = bool(advice.prices[self.selected].action) and not (keeping and self.selected is KEEP_WARM)
        is_at_risk = advice.inputs.reply_chance < 1 and not advice.prices[KEEP_WARM].unavailable
        self._keep.relabel("Let it go" if keeping else "Keep warm")
        self._keep.display = bool(keeping) or (is_at_risk and self.selected is not KEEP_WARM)
        self._not_now.display = is_recommended and chosen.move is not CONTINUE


def _reason(advice: Advice) -> str:
    chosen, saving = advice.recommendation, advice.prices.saving(advice.recommendation.move)
    if chosen.move is CONTINUE or not saving or saving < 0.005 or "saves" in chosen.reason:
        return chosen.reason
    return f"{chosen.reason} It saves about {words.usd(saving)} in the long run."
