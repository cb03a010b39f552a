"""The one recommended move."""

from textual.content import Content

from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import explain, styles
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
        urgent = advice.inputs.reply_chance < 1 and bool(when)
        self.set_class(move != "continue", "-act").set_class(urgent, "-urgent")
        style = styles.WARNING if urgent else styles.GOOD if move == "continue" else styles.CALM
        copying = explain.copying(self.frame, view, move, width)
        return [
            styles.clipped(styles.line((order, f"bold {style}"), (f", {when}" if when else "", style)), width),
            *styles.prose(advice.recommendation.reason, width, most=4),
            *(copying if self.frame.selected == move else [styles.BLANK] * len(copying)),
        ]
