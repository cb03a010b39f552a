"""Draws a session's history as lines of text: the context as a curve, and each prompt's cost as a bar beneath it.

Every prompt gets the same width, so a night's pause takes no room. The axis below gives the times of the prompts.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from textual.content import Content

from advisor import words
from advisor.history.report.prompt_costs import PromptCost
from advisor.live.history import SessionHistory
from advisor.widgets.panels.base import MUTED, ends

LOSS_MARK = "×"
RESET_MARK = "▼"
LOSS_STYLE = "$text-error"
RESET_STYLE = "$text-success"
LEAST_HEIGHT = 6

_CURVE_STYLE = "$text-primary"
_BAR_STYLE = "$secondary"
_SELECTED_STYLE = "$text-warning"
_AXIS_STYLE = "$foreground 35%"
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_LABEL_WIDTH = 6
_WIDEST_BAR = 3
_ROUND_STEPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10)


@dataclass
class _Slot:
    """The columns of one prompt. If there are more prompts than columns, neighbours share a slot of one column."""

    prompts: range
    columns: range
    bar: range  # The columns of the slot's bar.


class _Row:
    def __init__(self, width: int, fill: str = " ") -> None:
        self.label = ""
        self.axis = "│"
        self._cells = [(fill, _AXIS_STYLE)] * width

    def put(self, column: int, text: str, style: str) -> None:
        for offset, character in enumerate(text):
            self._cells[column + offset] = (character, style)

    def content(self) -> Content:
        runs: list[tuple[str, str]] = [(self.label.rjust(_LABEL_WIDTH), MUTED), (self.axis, _AXIS_STYLE)]
        for character, style in self._cells:
            last_text, last_style = runs[-1]
            if style == last_style:
                runs[-1] = (last_text + character, style)
            else:
                runs.append((character, style))
        return Content.assemble(*runs)


def draw(history: SessionHistory, width: int, height: int, selected: int | None = None) -> list[Content]:
    """Exactly `height` lines, or none if there is no room or no request. `selected` is the index of a prompt."""
    columns = width - _LABEL_WIDTH - 1
    if columns < 10 or height < LEAST_HEIGHT or not any(history.sizes):
        return []
    slots = _slots(len(history.prompts), columns)
    bar_rows = max(1, (height - 2) // 3)
    rows = [
        *_curve(history, slots, columns, height - 2 - bar_rows),
        _marks(history.prompts, slots, columns),
        *_bars(history.prompts, slots, columns, bar_rows, selected),
        _times(history.prompts, slots, columns, selected),
    ]
    return [row.content() for row in rows]


def title(history: SessionHistory, width: int) -> Content:
    """Names the chart, and explains the marks that it has."""
    entries = []
    if any(prompt.cache_losses for prompt in history.prompts):
        entries.append(Content.assemble((LOSS_MARK, LOSS_STYLE), (" cache lost", MUTED)))
    if any(prompt.resets for prompt in history.prompts):
        entries.append(Content.assemble((RESET_MARK, RESET_STYLE), (" reset", MUTED)))
    legend = Content("  ").join(entries)
    name = "context, and what each prompt cost"
    if len(name) + legend.cell_length >= width:
        name = "context and cost"
    return ends(Content.styled(name, MUTED), legend, width)


def _slots(prompts: int, columns: int) -> list[_Slot]:
    count = min(prompts, columns)
    bar_width = max(1, min(_WIDEST_BAR, columns // count - 1))
    slots = []
    for index in range(count):
        own_prompts = range(index * prompts // count, (index + 1) * prompts // count)
        own_columns = range(index * columns // count, (index + 1) * columns // count)
        bar_start = own_columns[0] + (len(own_columns) - bar_width) // 2
        slots.append(_Slot(own_prompts, own_columns, range(bar_start, bar_start + bar_width)))
    return slots


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    magnitude = 10.0 ** math.floor(math.log10(value))
    return next(step * magnitude for step in _ROUND_STEPS if step * magnitude >= value)


def _size_by_column(history: SessionHistory, slots: list[_Slot]) -> list[int]:
    """The largest context in each column. A prompt that made no request keeps the size before it."""
    by_column: list[int] = []
    latest = next(sizes[0] for sizes in history.sizes if sizes)
    for slot in slots:
        sizes = [size for index in slot.prompts for size in history.sizes[index]] or [latest]
        count = len(slot.columns)
        for step in range(count):
            start = step * len(sizes) // count
            end = max(start + 1, (step + 1) * len(sizes) // count)
            by_column.append(max(sizes[start:end]))
        latest = sizes[-1]
    return by_column


def _curve(history: SessionHistory, slots: list[_Slot], columns: int, height: int) -> list[_Row]:
    """The rows of the curve, from the top down. The row of marks beneath them stands for zero."""
    sizes = _size_by_column(history, slots)
    tokens_per_row = _round_up(max(sizes) / height)
    rows = {level: _Row(columns) for level in range(height, 0, -1)}
    for level in range(2, height + 1, 2):
        rows[level].label = words.tokens(level * tokens_per_row)
        rows[level].axis = "┤"

    levels = [max(1, round(size / tokens_per_row)) for size in sizes]
    before = levels[0]
    for column, level in enumerate(levels):
        for between in range(min(before, level) + 1, max(before, level)):
            rows[between].put(column, "│", _CURVE_STYLE)
        if level > before:
            rows[before].put(column, "╯", _CURVE_STYLE)
            rows[level].put(column, "╭", _CURVE_STYLE)
        elif level < before:
            rows[before].put(column, "╮", _CURVE_STYLE)
            rows[level].put(column, "╰", _CURVE_STYLE)
        else:
            rows[level].put(column, "─", _CURVE_STYLE)
        before = level
    return list(rows.values())


def _marks(prompts: Sequence[PromptCost], slots: list[_Slot], columns: int) -> _Row:
    row = _Row(columns, fill="─")
    row.label = "0"
    row.axis = "┼"
    for slot in slots:
        own = [prompts[index] for index in slot.prompts]
        resets = {kind for prompt in own for kind in prompt.resets}
        # A trim or a compaction ends a prompt's work. Every other reset comes before it.
        if resets & {"trim", "compaction"}:
            row.put(slot.columns[-1], RESET_MARK, RESET_STYLE)
        if resets - {"trim", "compaction"}:
            row.put(slot.columns[0], RESET_MARK, RESET_STYLE)
        if any(prompt.cache_losses for prompt in own):
            row.put(slot.bar[0], LOSS_MARK, LOSS_STYLE)
    return row


def _bars(
    prompts: Sequence[PromptCost], slots: list[_Slot], columns: int, height: int, selected: int | None
) -> list[_Row]:
    """Where prompts share a slot, the bar is that of the dearest."""
    rows = [_Row(columns) for _ in range(height)]
    dearest = max(prompt.priced_usd for prompt in prompts)
    if dearest:
        rows[0].label = words.usd(dearest) if dearest < 100 else f"${dearest:.0f}"
        rows[0].axis = "┤"
    for slot in slots:
        prompt = max((prompts[index] for index in slot.prompts), key=lambda each: each.priced_usd)
        bar = slot.bar
        if prompt.usd is None:
            rows[-1].put(bar[0], "?", MUTED)
        if not prompt.priced_usd:
            continue
        style = _BAR_STYLE
        if selected in slot.prompts:
            style = _SELECTED_STYLE
        eighths = max(1, round(8 * height * prompt.priced_usd / dearest))
        for level, row in enumerate(reversed(rows)):
            filled = min(8, eighths - 8 * level)
            if filled > 0:
                row.put(bar[0], _EIGHTHS[filled] * len(bar), style)
    return rows


def _times(prompts: Sequence[PromptCost], slots: list[_Slot], columns: int, selected: int | None) -> _Row:
    row = _Row(columns)
    row.axis = " "
    days = {time.localtime(each.at)[:3] for each in (prompts[0], prompts[-1]) if each.at}
    pattern = "%d %b %H:%M" if len(days) > 1 else "%H:%M"
    pointer = None
    for slot in slots:
        if selected in slot.prompts:
            pointer = slot.bar[len(slot.bar) // 2]
            row.put(pointer, "▲", _SELECTED_STYLE)

    free_from = 0
    for slot in slots:
        at = prompts[slot.prompts[0]].at
        column = slot.bar[0]
        if at is None or column < free_from:
            continue
        label = time.strftime(pattern, time.localtime(at))
        covers_pointer = pointer in range(column - 1, column + len(label) + 1)
        if column + len(label) <= columns and not covers_pointer:
            row.put(column, label, MUTED)
            free_from = column + len(label) + 3
    return row
