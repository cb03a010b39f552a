"""The session so far: its context over time, and what each request had to write to the cache."""

from textual.app import ComposeResult
from textual.widgets import Sparkline

from advisor import words
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words


class GraphsPage(SidePage):
    def body(self) -> ComposeResult:
        self._captions, self._graphs = (Words(), Words()), (Sparkline(id="sizes"), Sparkline(id="writes"))
        yield Sheet(self._captions[0], self._graphs[0], self._captions[1], self._graphs[1])

    def redraw(self) -> None:
        timeline = self.state.past.timeline
        if not timeline.sizes:
            self._captions[0].say("No request yet." if self.state.loading is None else "Reading…")
            return
        span = f"{words.count(timeline.requests, 'request')}, up to {words.tokens(max(timeline.sizes))}."
        self._captions[0].say(("Context over time\n", STRONG), (span, MUTED))
        peaks = (
            f"The latest {len(timeline.written)}, up to {words.tokens(max(timeline.written))}. A spike is a cold cache."
        )
        self._captions[1].say(("Written to the cache by each request\n", STRONG), (peaks, MUTED))
        self._graphs[0].data, self._graphs[1].data = (0, *timeline.sizes), (0, *timeline.written)


PAGE = GraphsPage
