"""The selected move in words: its range, when it repays itself, and what it loses."""

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.actions import Rewind
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.widgets.panels.base import MUTED, STRONG, Panel, Words


class MoveSummary(Panel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._text = Words()
        yield self._text

    def watch_selected(self) -> None:
        self.watch_state()

    def on_show(self) -> None:
        self.redraw()

    def show(self, advice: Advice) -> None:
        if self.is_on_screen:
            lines = (
                Content.assemble((f"{name}: ", MUTED), text) for name, text in _facts(advice, self.selected) if text
            )
            self._text.say((self.selected.name.upper(), STRONG), "\n", Content("\n").join(lines))


def _facts(advice: Advice, move: Move) -> list[tuple[str, str]]:
    priced = advice.prices[move]
    if priced.unavailable:
        return [("Not now", priced.unavailable)]
    facts = [("Goes back to before", f'"{priced.action.prompt}"')] if isinstance(priced.action, Rewind) else []
    if priced.usd is not None:
        low, high = words.usd(priced.usd_low), words.usd(priced.usd_high)
        other = ("Once cold", priced.usd_cold) if advice.inputs.cache.is_warm else ("If it were warm", priced.usd_warm)
        facts += [
            ("Costs now", words.usd(priced.usd) + ("" if low == high else f", likely {low} to {high}")),
            ("On your plan", phrases.plan_share(advice, move)),
            (other[0], words.usd(other[1])),
            ("Repaid in", phrases.break_even(advice, move) if advice.prices.shed(move) else ""),
        ]
    return [*facts, ("Loses", advice.loses(move)), ("Afterwards", move.recovery)]
