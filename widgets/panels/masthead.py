"""Which session this is, and what it has cost."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.baseline.table import display_name
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

_ONE_LINE_FROM = 76


class Masthead(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        loading, model = self.frame.state.loading, display_name(view.advice.inputs.reading.model)
        if loading is not None:
            spent = styles.line((f"reading {loading:.0%}", styles.MUTED))
        elif view.spent_usd is None:
            spent = styles.line(("spend unknown", styles.MUTED))
        else:
            spent = styles.line((words.usd(view.spent_usd), styles.STRONG), (" API-equiv.", styles.MUTED))
        name, where = (
            (view.name, styles.STRONG),
            (" · ".join(filter(None, (words.clip(view.branch, 24), model))), styles.MUTED),
        )
        if width >= _ONE_LINE_FROM:
            room = width - spent.cell_length - len(where[0]) - 4
            return [styles.spread(styles.line(styles.clipped(name, room), "  ", where), spent, width)]
        return [styles.clipped(name, width), styles.spread(where, spent, width)]

    def draw_without_session(self, width: int) -> list[Content]:
        waiting = "Start Claude Code in this folder and send a prompt. Its session will appear here by itself."
        demo = "To look around first, quit and run: session-advisor --demo"
        return styles.blocks(
            [styles.line(("Waiting for a session", styles.STRONG))],
            styles.prose(waiting, width),
            styles.prose(demo, width, styles.MUTED),
        )
