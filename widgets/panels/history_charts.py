"""The session so far: its context over time, and what each request read and wrote."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.live.timeline import Mark
from advisor.widgets import ink, plots
from advisor.widgets.panels.base import Panel

AXIS = 7
_MARKS: dict[Mark, plots.Cell] = {
    "cold restart": ("○", ink.WARNING),
    "miss": ("×", ink.BAD),
    "compaction": ("▼", ink.GOOD),
}


def with_axis(rows: list[Content], top: str, bottom: str = "") -> list[Content]:
    labels = [top, *[""] * (len(rows) - 2), bottom][: len(rows)]
    return [ink.line((f"{label:>{AXIS - 1}} ", ink.MUTED), row) for label, row in zip(labels, rows, strict=True)]


class _Chart(Panel):
    def nothing_yet(self) -> Content:
        return ink.line(("No request yet." if self.frame.state.loading is None else "Reading…", ink.MUTED))


class ContextChart(_Chart):
    def draw(self, view: View, width: int) -> list[Content]:
        timeline, room = self.frame.state.record.timeline, max(1, width - AXIS)
        title = ink.heading(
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
        legend = [ink.line(cell, (f" {kind}", ink.MUTED)) for kind, cell in _MARKS.items() if kind in kinds]
        return [
            title,
            *([ink.line(" " * AXIS, plots.joined(marks))] if kinds else []),
            *with_axis(chart, words.tokens(top), "0"),
            ink.line(" " * AXIS, ink.spread(began, ended, room).stylize(ink.MUTED)),
            *([ink.line(" " * AXIS, Content("  ").join(legend))] if kinds else []),
        ]


class RequestsChart(_Chart):
    def draw(self, view: View, width: int) -> list[Content]:
        recent = self.frame.state.record.timeline.recent[-max(1, width - AXIS) :]
        lines = [ink.heading("each request", width, f"latest {len(recent)}" if recent else "")]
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
