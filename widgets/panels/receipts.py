"""Our estimate for each move that was made, beside its bill."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel


class Receipts(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, widths = self.frame.state, (max(4, width - 21), 11, 10)
        title = ink.columns((("RECEIPTS", ink.STRONG), "estimate", "billed"), widths).stylize(ink.MUTED)
        if not state.record.receipts:
            nothing = "One appears after each compaction, clear, rewind or cold restart."
            return [title, *ink.prose(nothing if state.loading is None else "Reading…", width, ink.MUTED)]
        entries = []
        for each in state.record.receipts:
            costs = (words.usd(each.estimate_usd), "not yet" if each.billed_usd is None else words.usd(each.billed_usd))
            sizes = (words.tokens(each.estimate_context), words.tokens(each.context))
            entries.append(
                [
                    ink.columns((f"{words.clock(each.at)} {each.kind}", *costs), widths).stylize(ink.STRONG),
                    ink.columns(("  context after", *sizes), widths),
                    *ink.prose(f"for the {each.covers}", width, ink.MUTED, "  "),
                ]
            )
        return ink.blocks([title], *entries)
