"""Charts as lines of text."""

from collections.abc import Sequence
from itertools import groupby

from textual.content import Content

from advisor.widgets import styles

Cell = tuple[str, str]  # a character and its style

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # of a braille cell, by row and column


def resampled(values: Sequence[float], width: int) -> list[float]:
    """The last value of each column's stretch, so that the right edge is the present."""
    return [values[-(-(column + 1) * len(values) // width) - 1] for column in range(width)] if values else []


def joined(cells: Sequence[Cell]) -> Content:
    runs = groupby(cells, key=lambda cell: cell[1])
    return styles.line(*(("".join(letter for letter, _ in run), style) for style, run in runs))


def bars(values: Sequence[float], top: float, height: int, styles: Sequence[str]) -> list[Content]:
    """Top row first. Anything above zero shows."""
    levels = [max(value > 0, round(8 * height * value / (top or 1))) for value in values]
    return [
        joined(
            [(_EIGHTHS[min(8, max(0, level - 8 * row))], style) for level, style in zip(levels, styles, strict=True)]
        )
        for row in reversed(range(height))
    ]


class Canvas:
    """Takes points from (0, 0) at the bottom left to (1, 1) at the top right."""

    def __init__(self, width: int, height: int) -> None:
        self._width = width
        self._height = height
        self._dots: dict[tuple[int, int], int] = {}
        self._cells: dict[tuple[int, int], Cell] = {}

    def row_of(self, y: float) -> int:
        return self._dot(0, y)[1] // 4

    def straight(self, start: float, end: float, style: str) -> None:
        steps = 2 * self._width + 4 * self._height
        for step in range(steps + 1):
            across, down = self._dot(step / steps, start + (end - start) * step / steps)
            cell = (down // 4, across // 2)
            self._dots[cell] = self._dots.get(cell, 0) | _DOTS[down % 4][across % 2]
            self._cells[cell] = (chr(0x2800 + self._dots[cell]), style)

    def dotted(self, start: float, end: float, style: str) -> None:
        """It gives way to what is already drawn."""
        for column in range(0, self._width, 2):
            row = self.row_of(start + (end - start) * column / self._width)
            self._cells.setdefault((row, column), ("·", style))

    def mark(self, x: float, y: float, cell: Cell) -> None:
        across, down = self._dot(x, y)
        self._cells[down // 4, across // 2] = cell

    def rows(self) -> list[Content]:
        return [
            joined([self._cells.get((row, column), (" ", "")) for column in range(self._width)])
            for row in range(self._height)
        ]

    def _dot(self, x: float, y: float) -> tuple[int, int]:
        return round(x * (2 * self._width - 1)), round((1 - min(1, max(0, y))) * (4 * self._height - 1))
