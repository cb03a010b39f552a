"""Our estimate for each move that was made, beside its bill."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel


class Receipts(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, widths = self.frame.state, (max(4, width - 21), 11, 10)
        title = styles.columns((("RECEIPTS", styles.STRONG), "estimate", "billed"), widths).stylize(styles.MUTED)
        if not state.record.receipts:
            nothing = "One appears after each compaction, clear, rewind or cold restart."
            return [title, *styles.prose(nothing if state.loading is None else "Reading…", width, styles.MUTED)]
        entries = []
        for each in state.record.receipts:
            costs = (words.usd(each.estimate_usd), "not yet" if each.billed_usd is None else words.usd(each.billed_usd))
            sizes = (words.tokens(each.estimate_context), words.tokens(each.context))
            entries.append(
                [
                    styles.columns((f"{words.clock(each.at)} {each.kind}", *costs), widths).stylize(styles.STRONG),
                    styles.columns(("  context after", *sizes), widths),
                    *styles.prose(f"for the {each.covers}", width, styles.MUTED, "  "),
                ]
            )
        return styles.blocks([title], *entries)
