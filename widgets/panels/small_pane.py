"""The panel that replaces the others in a very small pane. It shows only the cache, the context and the advice."""

from textual.app import ComposeResult
from textual.reactive import var

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.widgets.panels.base import STRONG, Panel, Words


class SmallPane(Panel):
    now: var[float] = var(0.0, init=False)

    def compose(self) -> ComposeResult:
        self._lines = Words()
        yield self._lines

    def watch_now(self) -> None:
        if self.display:
            self.watch_state()

    def on_show(self) -> None:
        self.redraw()

    def show(self, advice: Advice) -> None:
        problem = ""
        if self.state.problems:
            problem = f"\n! {self.state.problems[0]}"
        order = phrases.needs(advice) or phrases.short_advice(advice)
        self._lines.say(
            f"{phrases.cache(advice.inputs, self.now).upper()}\n{phrases.context(advice.inputs)}\n",
            (order.upper(), STRONG),
            (problem, "$text-warning"),
        )
