"""What the last compaction dropped."""

from textual.content import Content

from advisor.advice.view import View
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel


class Losses(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, title = self.frame.state, ink.heading("lost in the last compaction", width)
        audit = state.record.audit
        if audit is None:
            nothing = "There is no compaction summary to check." if state.loading is None else "Reading…"
            return [title, *ink.prose(nothing, width, ink.MUTED)]
        losses = [
            [ink.spread((kind, ink.STRONG), (verdict, ink.WARNING), width), *ink.prose(text, width, lead="  ")]
            for verdict, kind, text in audit.losses
        ]
        return ink.blocks(
            [title, *ink.prose(audit.headline, width, ink.MUTED)], [line for loss in losses for line in loss]
        )
