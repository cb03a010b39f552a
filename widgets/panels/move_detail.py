"""The selected move, at three lengths."""

from textual.content import Content

from advisor.advice.view import View
from advisor.widgets import explain, styles
from advisor.widgets.panels.base import Panel


class MoveGist(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        if self.frame.selected == view.advice.recommendation.move:
            return []
        return [*explain.gist(view, view.advice.moves[self.frame.selected], width), *self.copying(view, width)]

    def copying(self, view: View, width: int) -> list[Content]:
        """The verdict already says this for the recommended move."""
        name = self.frame.selected
        return [] if name == view.advice.recommendation.move else explain.copying(self.frame, view, name, width)


class MoveBill(MoveGist):
    def draw(self, view: View, width: int) -> list[Content]:
        move = view.advice.moves[self.frame.selected]
        if move.unavailable:
            return [styles.heading(move.name, width), *styles.prose(move.unavailable, width)]
        return [
            styles.heading(move.name, width),
            *explain.bill(view.advice.inputs, move, width),
            *explain.figures(view, move, width),
            *explain.loses(view, move, width),
            *self.copying(view, width),
        ]


class MoveInFull(MoveBill):
    def draw(self, view: View, width: int) -> list[Content]:
        move, command = view.advice.moves[self.frame.selected], view.advice.commands[self.frame.selected]
        if move.unavailable:
            return super().draw(view, width)
        return styles.blocks(
            super().draw(view, width),
            [styles.heading("command", width), *styles.prose(command, width, styles.CALM)] if command else [],
            [styles.heading("assumptions", width), *explain.assumptions(view, move, width)],
        )

    def copying(self, view: View, width: int) -> list[Content]:
        return []
