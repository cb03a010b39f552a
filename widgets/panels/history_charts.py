"""The session so far: its context over time, and what each request read and wrote."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.live.timeline import Mark
from advisor.widgets import plots, styles
from advisor.widgets.panels.base import Panel

AXIS = 7
_MARKS: dict[Mark, plots.Cell] = {
    "cold restart": ("○", styles.WARNING),
    "miss": ("×", styles.BAD),
    "compaction": ("▼", styles.GOOD),
}


def with_axis(rows: list[Content], top: str, bottom: str = "") -> list[Content]:
    labels = [top, *[""] * (len(rows) - 2), bottom][: len(rows)]
    return [styles.line((f"{label:>{AXIS - 1}} ", styles.MUTED), row) for label, row in zip(labels, rows, strict=True)]


class _Chart(Panel):
    def nothing_yet(self) -> Content:
        return styles.line(("No request yet." if self.frame.state.loading is None else "Reading…", styles.MUTED))


class ContextChart(_Chart):
    def draw(self, view: View, width: int) -> list[Content]:
        timeline, room = self.frame.state.record.timeline, max(1, width - AXIS)
        title = styles.heading(
            "context over time", width, words.count(timeline.requests, "request") * bool(timeline.sizes)
        )
        if not timeline.sizes:
            return [title, self.nothing_yet()]
        marks = [(" ", "")] * room
        for request, kind in timeline.marks:
            marks[min(room - 1, request * room // timeline.requests)] = _MARKS[kind]
        top, kinds = max(timeline.sizes), {kind for _, kind in timeline.marks}
        chart = plots.bars(plots.resampled(timeline.sizes, room), top, 4, ["$primary 70%"] * room)
        began, ended = (words.clock(moment) if moment else "" for moment in (timeline.began, timeline.ended))
        legend = [styles.line(cell, (f" {kind}", styles.MUTED)) for kind, cell in _MARKS.items() if kind in kinds]
        return [
            title,
            *([styles.line(" " * AXIS, plots.joined(marks))] if kinds else []),
            *with_axis(chart, words.tokens(top), "0"),
            styles.line(" " * AXIS, styles.spread(began, ended, room).stylize(styles.MUTED)),
            *([styles.line(" " * AXIS, Content("  ").join(legend))] if kinds else []),
        ]


class RequestsChart(_Chart):
    def draw(self, view: View, width: int) -> list[Content]:
        recent = self.frame.state.record.timeline.recent[-max(1, width - AXIS) :]
        lines = [styles.heading("each request", width, f"latest {len(recent)}" if recent else "")]
        if not recent:
            return [*lines, self.nothing_yet()]
        for name, style, values in (
            ("read", "$success 70%", [each.read for each in recent]),
            ("write", "$warning 80%", [each.written + each.input for each in recent]),
        ):
            lines += with_axis(
                plots.bars(values, max(values), 2, [style] * len(values)), words.tokens(max(values)), name
            )
        return lines
