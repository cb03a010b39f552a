"""The screens that are only read."""

from textual.app import ComposeResult
from textual.binding import Binding

from advisor.widgets.frame import Copied, Frame
from advisor.widgets.pages.base import SidePage, scrolling
from advisor.widgets.panels.audit import Losses
from advisor.widgets.panels.contents import ContentsByKind, LargestItems
from advisor.widgets.panels.cost_chart import CostChart
from advisor.widgets.panels.help import Help
from advisor.widgets.panels.history_charts import ContextChart, RequestsChart
from advisor.widgets.panels.move_detail import MoveInFull
from advisor.widgets.panels.receipts import Receipts


class MovePage(SidePage):
    BINDINGS = [Binding("enter", "dismiss")]

    def body(self) -> ComposeResult:
        return scrolling(MoveInFull())


class ContentsPage(SidePage):
    def body(self) -> ComposeResult:
        return scrolling(ContentsByKind(), LargestItems())


class GraphsPage(SidePage):
    def body(self) -> ComposeResult:
        return scrolling(ContextChart(), RequestsChart(), CostChart())


class ReceiptsPage(SidePage):
    def body(self) -> ComposeResult:
        return scrolling(Receipts())


class AuditPage(SidePage):
    BINDINGS = [Binding("c", "copy")]
    KEYS = (("c", "copy a reminder"), *SidePage.KEYS)

    def body(self) -> ComposeResult:
        return scrolling(Losses())

    def action_copy(self) -> None:
        audit = self.frame.state.record.audit
        if audit and audit.reminder:
            self.post_message(Copied(audit.reminder, "Copied the reminder. Paste it before your next prompt."))
        else:
            self.notify("Nothing that matters is missing.")


class HelpPage(SidePage):
    BINDINGS = [Binding("question_mark", "dismiss")]

    def __init__(self, frame: Frame, keys: dict[str, str]) -> None:
        super().__init__(frame)
        self._keys = keys

    def body(self) -> ComposeResult:
        return scrolling(Help(self._keys))
