"""What the last compaction dropped."""

from textual.content import Content

from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel


class Losses(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, title = self.frame.state, styles.heading("lost in the last compaction", width)
        audit = state.record.audit
        if audit is None:
            nothing = "There is no compaction summary to check." if state.loading is None else "Reading…"
            return [title, *styles.prose(nothing, width, styles.MUTED)]
        losses = [
            [
                styles.spread((kind, styles.STRONG), (verdict, styles.WARNING), width),
                *styles.prose(text, width, lead="  "),
            ]
            for verdict, kind, text in audit.losses
        ]
        return styles.blocks(
            [title, *styles.prose(audit.headline, width, styles.MUTED)], [line for loss in losses for line in loss]
        )
