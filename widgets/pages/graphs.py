"""The session's context over time."""

from textual.app import ComposeResult
from textual.widgets import Sparkline

from advisor import words
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words


class GraphsPage(SidePage):
    def body(self) -> ComposeResult:
        self._caption, self._graph = Words(), Sparkline()
        yield Sheet(self._caption, self._graph)

    def redraw(self) -> None:
        timeline = self.state.past.timeline
        if timeline.sizes:
            span = f"{words.count(timeline.requests, 'request')}, up to {words.tokens(max(timeline.sizes))}."
            self._caption.say(("Context over time\n", STRONG), (span, MUTED))
            self._graph.data = (0, *timeline.sizes)
        else:
            self._caption.say("No request yet." if self.state.loading is None else "Reading…")


PAGE = GraphsPage
