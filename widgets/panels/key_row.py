"""The main screen's last row. It shows the keys that would do something now, as many as fit."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.reactive import var

from advisor.live.app_state import AppState
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.widgets.keys import KEYS, PAUSE_KEYS
from advisor.widgets.panels.base import Panel, Words, addressed, key_link
from advisor.widgets.panels.recommendation import (
    automatic_label,
    back_at_label,
    can_be_done,
    has_said_back_at,
    verb_for,
)

_PALETTE = Binding("ctrl+p", "app.command_palette", "More")
# When the row is too short, keys are left out from the end of this list.
_BY_IMPORTANCE = ("g", "x", "t", "question_mark", "space", "u", "s", "a", "h", "b", "z", "ctrl+p", "r")
_KEYS_WITH_BUTTONS = ("space", "z", "g", "t", "x")
_GAP = "  "


class KeyRow(Panel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._keys = Words()
        yield self._keys

    def watch_selected(self) -> None:
        self.watch_state()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        labels = {binding.key: self._label(binding) for binding in (*PAUSE_KEYS.values(), *KEYS, _PALETTE)}
        wanted = [key for key in _BY_IMPORTANCE if _would_act(key, self.state, self.selected)]
        if not self.screen.has_class("-sliver") and not self.screen.has_class("-strip"):
            # These keys are on the recommendation's buttons too, so they are the first to go.
            wanted.sort(key=lambda key: key in _KEYS_WITH_BUTTONS)

        room = self.size.width + len(_GAP)
        shown = set()
        for key in wanted:
            width = labels[key].cell_length + len(_GAP)
            if width <= room:
                shown.add(key)
                room -= width
        self._keys.say(Content(_GAP).join(label for key, label in labels.items() if key in shown))

    def _label(self, binding: Binding) -> Content:
        label = binding.description
        if binding.key == "space":
            label = f"{verb_for(self.state, self.selected)} it"
        elif binding.key == "z" and self.state.plugin.waiting_move:
            label = "Cancel"
        elif binding.key == "s":
            label = back_at_label(self.state)
        elif binding.key == "a":
            label = automatic_label(self.state)
        return key_link(self.app.get_key_display(binding), label, addressed(binding.action))


def _would_act(key: str, state: AppState, selected: Move) -> bool:
    advice = state.advice
    if advice is None:
        return key in ("question_mark", "b")
    for answer, binding in PAUSE_KEYS.items():
        if key == binding.key:
            return advice.pause is not None and answer in advice.pause.options
    if key == "space":
        return can_be_done(state, advice, selected)
    if key == "s":
        return advice.inputs.cache.is_warm or has_said_back_at(state)
    if key == "a":
        return state.plugin.automatic.is_set_up
    if key == "z":
        return advice.recommendation.calls_for_a_move or bool(state.plugin.waiting_move)
    if key == "u":
        is_possible = state.plugin.is_connected and advice.can_undo and advice.activity != "working"
        return is_possible and state.past.latest_reset is not None
    if key == "r":
        return bool(advice.targets) and not advice.prices.materials.host
    return True
