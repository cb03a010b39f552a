"""Lines up rows of text in columns, for the tables of `report`, `status` and `sessions`."""

from collections.abc import Sequence


def lines(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Formats each row as one line. `alignments` has a "<" for each left-aligned column and a ">" for each other.

    A row may have fewer cells than there are columns. The last cell of such a row runs on over the remaining columns.
    """
    widths = [0] * len(alignments)
    for row in rows:
        for column, cell in enumerate(row):
            runs_on = column == len(row) - 1 and len(row) < len(alignments)
            if not runs_on:
                widths[column] = max(widths[column], _width(cell))

    formatted = []
    for row in rows:
        cells = [_pad(cell, alignments[column], widths[column]) for column, cell in enumerate(row)]
        formatted.append("  ".join(cells).rstrip())
    return formatted


def _pad(cell: str, alignment: str, width: int) -> str:
    padding = " " * (width - _width(cell))
    return cell + padding if alignment == "<" else padding + cell


def _width(cell: str) -> int:
    """How many columns a terminal gives the text: two for a Chinese character or an emoji, and none for an accent."""
    if cell.isascii():
        return len(cell)
    from rich.cells import cell_len  # Most tables are plain ASCII, and are spared this import.

    return cell_len(cell)
