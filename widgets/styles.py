"""The few styles and line shapes that all panels share. Text is never parsed as markup."""

import textwrap
from collections.abc import Iterable, Sequence

from textual.content import Content
from textual.theme import Theme

from advisor.pricing.cache import Cache
from advisor.pricing.moves import MoveName

Part = str | Content | tuple[str, str]

MUTED, STRONG, TRACK, KEY = "$foreground 62%", "bold", "$foreground 18%", "bold $text-primary"
GOOD, WARNING, BAD, CALM = "$text-success", "$text-warning", "$text-error", "$text-primary"
MOVE_STYLES: dict[MoveName, str] = {
    "continue": "$foreground",
    "rewind": "$text-secondary",
    "compact": CALM,
    "clear": GOOD,
    "handoff": "$text-accent",
}
BLANK = Content("")

THEMES = {
    "dark": Theme(
        "advisor-dark",
        primary="#5b9cf5",
        secondary="#3fb9c5",
        accent="#b184f0",
        success="#4cb873",
        warning="#f0a62e",
        error="#f0605d",
        foreground="#dde2ea",
        background="#14171d",
        surface="#1b1f27",
        panel="#262c37",
    ),
    "light": Theme(
        "advisor-light",
        primary="#2f7df0",
        secondary="#0e9fb0",
        accent="#9557e8",
        success="#21a453",
        warning="#e08a00",
        error="#ec3f3c",
        foreground="#232833",
        background="#fbfaf7",
        surface="#f1efe9",
        panel="#e4e1d9",
        dark=False,
    ),
}


def cache_style(cache: Cache) -> str:
    if cache.is_warm:
        return GOOD if cache.state == "warm" else WARNING
    return BAD if cache.lost_history else CALM if cache.state == "cold" else MUTED


def line(*parts: Part) -> Content:
    return Content.assemble(*parts)


def clipped(part: Part, width: int) -> Content:
    return line(part).truncate(max(1, width), ellipsis=True)


def spread(left: Part, right: Part, width: int) -> Content:
    """The right part is a figure, so the left one gives way."""
    end = line(right)
    start = clipped(left, width - end.cell_length - bool(end))
    return line(start, " " * max(1 if end else 0, width - start.cell_length - end.cell_length), end)


def heading(title: str, width: int, note: Part = "") -> Content:
    return spread((title.upper(), f"bold {MUTED}"), (note, MUTED) if isinstance(note, str) else note, width)


def prose(text: str, width: int, style: str = "", lead: Part = "", most: int | None = None) -> list[Content]:
    """Wrapped, with later lines indented as far as `lead` reaches."""
    first = line(lead)
    room = max(4, width - first.cell_length)
    rows = textwrap.wrap(text, room, max_lines=most, placeholder="…", break_on_hyphens=False)
    # textwrap counts characters, and some take two cells.
    pieces = [piece for row in rows for piece in Content.styled(row, style).fold(room)][:most]
    return [line(" " * first.cell_length if index else first, piece) for index, piece in enumerate(pieces)]


def bar(share: float, width: int, style: str) -> Content:
    """Filled and empty differ in shape too, for terminals without colour."""
    filled = min(width, max(share > 0, round(share * width)))
    return line(("━" * filled, style), ("─" * (width - filled), TRACK))


def columns(cells: Sequence[Part], widths: Sequence[int]) -> Content:
    """The first cell is aligned left, and the others right."""
    first, *rest = (line(cell) for cell in cells)
    return line(first.truncate(widths[0], ellipsis=True, pad=True), *map(Content.right, rest, widths[1:]))


def stacked(lines: Iterable[Content]) -> Content:
    return Content("\n").join(lines)


def blocks(*groups: Sequence[Content]) -> list[Content]:
    """With a blank line between those that are not empty."""
    return [each for group in groups if group for each in (BLANK, *group)][1:]
