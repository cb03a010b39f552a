"""What the last compaction dropped."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor.widgets.messages import CopyRequested
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words


class AuditPage(SidePage):
    BINDINGS = [Binding("c", "copy", "Copy a reminder")]

    def body(self) -> ComposeResult:
        self._heading, self._losses = Words(), Words()
        yield Sheet(self._heading, self._losses)

    def redraw(self) -> None:
        audit = self.state.past.audit
        nothing = "There is no compaction summary to check." if self.state.loading is None else "Reading…"
        self._heading.say(("Lost in the last compaction\n", STRONG), (audit.headline if audit else nothing, MUTED))
        losses = [
            Content.assemble((kind, STRONG), (f" · {verdict}\n", "$text-warning"), text)
            for verdict, kind, text in (audit.losses if audit else ())
        ]
        self._losses.say(Content("\n").join(losses))

    def action_copy(self) -> None:
        audit = self.state.past.audit
        if audit and audit.reminder:
            self.post_message(CopyRequested(audit.reminder, "the reminder", "Paste it before your next prompt."))
        else:
            self.notify("No skill, rule file or plan is missing.")


PAGE = AuditPage
