"""What the session has cost, and our estimate for each move that was made, beside its bill."""

from textual.app import ComposeResult

from advisor import words
from advisor.advice import phrases
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import STRONG, Column, Table, TableRow, Words
from advisor.widgets.panels.other_sessions import names

_METHOD = (
    "Each estimate was made from the state before its move. Both figures run up to the reply to your next prompt, "
    "unless a part is named. Side requests, such as prompt suggestions, leave no row in the transcript."
)


class ReceiptsPage(SidePage):
    def body(self) -> ComposeResult:
        self._spend, self._orders = Words(), Words()
        self._moves: Table[int] = Table(Column("moves made", None, "left"), Column("estimate", 9), Column("billed", 9))
        yield Sheet(self._spend, self._moves, self._orders, Words(_METHOD, classes="muted"))

    def redraw(self) -> None:
        if (advice := self.advice) is None:
            return
        limits = [f"{phrases.plan_limits(advice)}."] if advice.plan_limits else []
        plan = [*limits, *phrases.plan_outlook(advice, names(self.state.board))]
        currency = phrases.ON_A_PLAN if advice.plan_use else words.API_EQUIVALENT
        self._spend.say((words.sentence(phrases.spend(advice)), STRONG), "\n", " ".join([*plan, currency]))
        receipts = *self.state.past.receipts, *self.state.plugin.ping_receipts
        rows = [
            TableRow(
                index,
                (
                    f"{words.clock(each.at)} {phrases.receipt_title(each)}",
                    words.usd(each.estimate_usd),
                    "not yet" if each.billed_usd is None else words.usd(each.billed_usd),
                ),
            )
            for index, each in enumerate(sorted(receipts, key=lambda each: -each.at))
        ]
        self._moves.list_rows(rows or [TableRow(0, ("None yet", "", ""), "dim")])
        self._orders.say("\n".join(f"{words.clock(each.at)} {each.text}" for each in self.state.plugin.outcomes))


PAGE = ReceiptsPage
