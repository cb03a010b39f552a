"""The page that lists what the last compaction dropped."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor.widgets.messages import CopyRequested
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words


class AuditPage(SidePage):
    BINDINGS = [Binding("c", "copy", "Copy a reminder")]

    def body(self) -> ComposeResult:
        self._heading = Words()
        self._losses = Words()
        yield Sheet(self._heading, self._losses)

    def redraw(self) -> None:
        audit = self.state.past.audit
        losses = []
        if audit:
            headline = audit.headline
            for verdict, kind, text in audit.losses:
                losses.append(Content.assemble((kind, STRONG), (f" · {verdict}\n", "$text-warning"), text))
        elif self.state.loading is None:
            headline = "There is no compaction summary to check."
        else:
            headline = "Reading…"
        self._heading.say(("Lost in the last compaction\n", STRONG), (headline, MUTED))
        self._losses.say(Content("\n").join(losses))

    def action_copy(self) -> None:
        audit = self.state.past.audit
        if audit and audit.reminder:
            self.post_message(CopyRequested(audit.reminder, "the reminder", "Paste it before your next prompt."))
        else:
            self.notify("No skill, rule file or plan is missing.")


PAGE = AuditPage
