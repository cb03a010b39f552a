"""What each move will have cost after so many requests. Break-even is where two lines cross."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import plots, styles
from advisor.widgets.panels.base import Panel
from advisor.widgets.panels.history_charts import AXIS, with_axis

_HEIGHT, _LABELS, _LONGEST = 7, 9, 400


class CostChart(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        advice, title = view.advice, styles.heading("cumulative cost", width, "of carrying the context")
        lines = {
            name: (move.start, move.slope)
            for name, move in advice.moves.items()
            if move.start is not None and move.slope is not None
        }
        if not lines:
            return [title, styles.line(("This model has no price.", styles.MUTED))]
        shown = advice.moves["compact" if self.frame.selected == "continue" else self.frame.selected]
        crossing = shown.break_even if shown.break_even and shown.break_even <= _LONGEST else None
        span = max(10, advice.inputs.median_remaining, round(1.25 * (crossing or 0)))
        ends = {name: start + slope * span for name, (start, slope) in lines.items()}
        top, room = max(ends.values()) or 1, max(1, width - AXIS - _LABELS)
        canvas = plots.Canvas(room, _HEIGHT)
        for name in sorted(lines, key=lambda each: each not in ("continue", shown.name)):
            draw = canvas.straight if name in ("continue", shown.name) else canvas.dotted
            draw(lines[name][0] / top, ends[name] / top, styles.MOVE_STYLES[name])
        if crossing:
            start, slope = lines[shown.name]
            canvas.mark(crossing / span, (start + slope * crossing) / top, ("◆", f"bold {styles.WARNING}"))
        rows, row = canvas.rows(), -1
        for index, name in enumerate(sorted(ends, key=lambda each: -ends[each])):
            row = min(max(row + 1, canvas.row_of(ends[name] / top)), _HEIGHT - len(ends) + index)
            rows[row] = styles.line(rows[row], (f" {name}", styles.MOVE_STYLES[name]))
        axis = styles.line(" " * AXIS, styles.spread("now", f"{span} requests", room).stylize(styles.MUTED))
        note = styles.line(
            " " * AXIS, ("◆ ", styles.WARNING), (f"{shown.name} breaks even at {crossing}", styles.MUTED)
        )
        return [
            title,
            *with_axis(rows, words.usd(top) if top < 100 else f"${top:.0f}", "$0"),
            axis,
            *[note] * bool(crossing),
        ]
