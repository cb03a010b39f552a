"""Which session this is, and what it has cost."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.baseline.table import display_name
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel

_ONE_LINE_FROM = 76


class Masthead(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        loading, model = self.frame.state.loading, display_name(view.advice.position.snapshot.model)
        if loading is not None:
            spent = ink.line((f"reading {loading:.0%}", ink.MUTED))
        elif view.spent_usd is None:
            spent = ink.line(("spend unknown", ink.MUTED))
        else:
            spent = ink.line((words.usd(view.spent_usd), ink.STRONG), (" API-equiv.", ink.MUTED))
        name, where = (
            (view.name, ink.STRONG),
            (" · ".join(filter(None, (words.clip(view.branch, 24), model))), ink.MUTED),
        )
        if width >= _ONE_LINE_FROM:
            room = width - spent.cell_length - len(where[0]) - 4
            return [ink.spread(ink.line(ink.clipped(name, room), "  ", where), spent, width)]
        return [ink.clipped(name, width), ink.spread(where, spent, width)]

    def draw_without_session(self, width: int) -> list[Content]:
        waiting = "Start Claude Code in this folder and send a prompt. Its session will appear here by itself."
        demo = "To look around first, quit and run: session-advisor --demo"
        return ink.blocks(
            [ink.line(("Waiting for a session", ink.STRONG))],
            ink.prose(waiting, width),
            ink.prose(demo, width, ink.MUTED),
        )
