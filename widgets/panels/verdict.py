"""The one recommended move."""

from textual.content import Content

from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import explain, ink
from advisor.widgets.panels.base import Panel


class Verdict(Panel):
    DEFAULT_CSS = """
    Verdict {
        padding: 0 1; background: $success 9%; border-left: outer $success;
        &.-act { background: $primary 12%; border-left: outer $primary; }
        &.-urgent { background: $warning 12%; border-left: outer $warning; }
    }
    """

    def draw(self, view: View, width: int) -> list[Content]:
        advice, move = view.advice, view.advice.recommendation.move
        order, when = phrases.headline(advice)
        urgent = advice.position.reply_chance < 1 and bool(when)
        self.set_class(move != "continue", "-act").set_class(urgent, "-urgent")
        style = ink.WARNING if urgent else ink.GOOD if move == "continue" else ink.CALM
        copying = explain.copying(self.frame, view, move, width)
        return [
            ink.clipped(ink.line((order, f"bold {style}"), (f", {when}" if when else "", style)), width),
            *ink.prose(advice.recommendation.reason, width, most=4),
            *(copying if self.frame.selected == move else [ink.BLANK] * len(copying)),
        ]
