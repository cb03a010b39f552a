"""A list of one-line entries that draws only those in sight, so that it opens at once however long it is."""

from collections.abc import Callable
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip


class LineList(ScrollView, can_focus=True):
    """`draw_line` gets an entry's position and the width, and returns the entry's line."""

    BINDINGS = [
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("pageup", "turn_page(-1)", "Page up", show=False),
        Binding("pagedown", "turn_page(1)", "Page down", show=False),
        Binding("home", "first", "First", show=False),
        Binding("end", "last", "Last", show=False),
    ]

    @dataclass
    class Moved(Message):
        """The cursor is on another entry."""

    def __init__(self, draw_line: Callable[[int, int], Content]) -> None:
        super().__init__()
        self.cursor = 0
        self._draw_line = draw_line
        self._count = 0

    def show_entries(self, count: int, cursor: int) -> None:
        self._count = count
        self.virtual_size = Size(0, count)
        self._move_to(cursor)
        self.call_after_refresh(self._scroll_to_cursor)

    def render_line(self, y: int) -> Strip:
        position = self.scroll_offset.y + y
        width = self.scrollable_content_region.width
        if position >= self._count or width < 2:
            return Strip.blank(width, self.rich_style)
        line = self._draw_line(position, width - 1).truncate(width - 1, ellipsis=True, pad=True)
        if position == self.cursor:
            line = ("▶" + line).stylize_before("on $panel")
        else:
            line = " " + line
        (strip,) = Content.to_strips(self, line, width, 1, self.visual_style)
        return strip

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def on_click(self, event: events.Click) -> None:
        position = self.scroll_offset.y + event.y
        if position < self._count:
            self._move_to(position)

    def action_move(self, step: int) -> None:
        self._move_to(self.cursor + step)

    def action_turn_page(self, direction: int) -> None:
        self._move_to(self.cursor + direction * self.size.height)

    def action_first(self) -> None:
        self._move_to(0)

    def action_last(self) -> None:
        self._move_to(self._count - 1)

    def _move_to(self, position: int) -> None:
        self.cursor = max(0, min(position, self._count - 1))
        self._scroll_to_cursor()
        self.refresh()
        self.post_message(self.Moved())

    def _scroll_to_cursor(self) -> None:
        self.scroll_to_region(Region(0, self.cursor, 1, 1), animate=False, force=True, immediate=True)
