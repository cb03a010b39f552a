"""The pieces that panels are made of. Transcript text reaches them as `Content` or `Text`, and so is never markup."""

from collections.abc import Hashable, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.coordinate import Coordinate
from textual.message import Message
from textual.reactive import reactive, var
from textual.widget import Widget
from textual.widgets import DataTable, Static

from advisor.advice.advice import Advice
from advisor.live.app_state import AppState

Key = TypeVar("Key", bound=Hashable)

MUTED = "$foreground 62%"
STRONG = "bold"
_CACHE_STYLES = {"warm": "$text-success", "expiring": "$text-warning", "cold": "$text-error", "unknown": MUTED}


def cache_style(advice: Advice) -> str:
    return _CACHE_STYLES["warm" if advice.kept_warm_until else advice.inputs.cache.state]


def addressed(action: str) -> str:
    """A click runs an action on the widget that was clicked, unless the action names the app or the screen."""
    return action if action.startswith("app.") else f"screen.{action}"


def key_link(key: str, label: str, action: str) -> Content:
    """A key and what it does. A click on the label runs the action."""
    return Content.assemble((key, "bold $text-accent"), " ", (label, f"@click={action}"))


def flow(parts: Sequence[Content], width: int) -> list[Content]:
    """Sets the parts in lines with dots between them, and never breaks a part across two lines."""
    dot = Content.styled(" · ", MUTED)
    lines: list[Content] = []
    for part in parts:
        if lines and lines[-1].cell_length + dot.cell_length + part.cell_length <= width:
            lines[-1] = lines[-1] + dot + part
        else:
            lines.append(part.truncate(max(1, width), ellipsis=True))
    return lines


def ends(left: Content, right: Content, width: int) -> Content:
    """One line with a text at each end. The left one is cut if they do not both fit."""
    room = width - right.cell_length
    if right:
        room -= 1
    if room < 1:
        return left.truncate(max(1, width), ellipsis=True)
    return left.truncate(room, ellipsis=True, pad=True) + (" " if right else "") + right


class Panel(Widget):
    """A part of a page that redraws when the app's state changes. The page binds the panel's `state` to its own."""

    DEFAULT_CSS = "Panel { height: auto; }"
    state: var[AppState] = var(AppState(), init=False)

    def watch_state(self) -> None:
        if self.is_mounted:
            self.redraw()

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        if self.state.advice:
            self.show(self.state.advice)

    def show(self, advice: Advice) -> None:
        raise NotImplementedError


class GrowingPanel(Panel):
    """A panel whose height varies with what it has to say. The page makes room for it."""

    class Resized(Message):
        pass

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_hide(self) -> None:
        self.post_message(self.Resized())


class Words(Static):
    """A text widget that hides while empty. It repaints only when its text changes, to keep an idle app cheap."""

    DEFAULT_CSS = "Words.-empty { display: none; }"

    def __init__(self, text: str = "", id: str | None = None, classes: str = "") -> None:
        self._shown = Content(text)
        if not text:
            classes += " -empty"
        super().__init__(self._shown, id=id, classes=classes, markup=False)

    def say(self, *parts: str | Content | tuple[str, str]) -> None:
        """Shows the parts in order. A part is a text, or a text paired with its style."""
        content = Content.assemble(*parts)
        if content.is_same(self._shown):
            return
        length_changed = content.cell_length != self._shown.cell_length
        may_wrap = content.cell_length > self.size.width
        self._shown = content
        self.set_class(not content, "-empty")
        self.update(content, layout=length_changed or may_wrap)


class Gauge(Widget):
    """A horizontal bar. Its filled and empty parts use different characters, for terminals without colour."""

    DEFAULT_CSS = "Gauge { height: 1; width: 1fr; }"
    filled: reactive[int] = reactive(0)
    _share = 0.0

    def set_share(self, share: float) -> None:
        self._share = min(1.0, share)
        if share > 0:
            self.filled = max(1, round(self._share * self.size.width))
        else:
            self.filled = 0

    def on_resize(self) -> None:
        self.set_share(self._share)

    def render(self) -> Content:
        return Content.assemble("━" * self.filled, ("─" * (self.size.width - self.filled), "$foreground 18%"))


class Column(NamedTuple):
    title: str
    width: int | None = None  # A column with no width takes the space that the other columns leave.
    justify: Literal["left", "right"] = "right"
    least_width: int = 4


class TableRow(NamedTuple, Generic[Key]):
    key: Key
    cells: Sequence[str]
    style: str = ""
    note: str = ""  # The note is shown dimmed, after the text of the row's first cell.


class Table(DataTable[Text], Generic[Key]):
    """A table whose cursor stays on the row with the same key when the rows change or move."""

    BINDINGS = [Binding("j", "cursor_down", "Down", show=False), Binding("k", "cursor_up", "Up", show=False)]

    def __init__(self, *columns: Column, selectable: bool = False, id: str | None = None) -> None:
        has_titles = any(column.title for column in columns)
        super().__init__(show_header=has_titles, cursor_type="row" if selectable else "none", cell_padding=0, id=id)
        self.can_focus = selectable
        self._layout_columns = columns
        self._listed: list[TableRow[Key]] = []
        self._drawn_width = -1

    @property
    def chosen(self) -> Key | None:
        return self.key_at(self.cursor_row)

    def key_at(self, index: int) -> Key | None:
        if 0 <= index < len(self._listed):
            return self._listed[index].key
        return None

    def choose(self, key: Key) -> None:
        """Moves the cursor to the row with this key, or to the first row if no row has the key."""
        for index, row in enumerate(self._listed):
            if row.key == key:
                self.move_cursor(row=index)
                return
        self.move_cursor(row=0)

    def on_resize(self) -> None:
        self.list_rows(self._listed)

    def list_rows(self, rows: list[TableRow[Key]]) -> None:
        before = self._listed
        chosen = self.chosen
        self._listed = rows
        width = self.scrollable_content_region.width
        has_same_keys = [row.key for row in rows] == [row.key for row in before]
        if has_same_keys and width == self._drawn_width:
            self._update_changed_rows(before)
            return
        self._rebuild(width)
        if chosen is not None:
            self.choose(chosen)

    def _update_changed_rows(self, before: list[TableRow[Key]]) -> None:
        if self._listed == before:
            return
        for row_index, row in enumerate(self._listed):
            if row != before[row_index]:
                for column_index, cell in enumerate(self._cells(row)):
                    self.update_cell_at(Coordinate(row_index, column_index), cell)
        # A style update clears DataTable's cache of rendered cells, which would otherwise grow for days.
        self.notify_style_update()

    def _rebuild(self, width: int) -> None:
        self._drawn_width = width
        self.clear(columns=True)
        spare = width - sum(column.width or 0 for column in self._layout_columns)
        for column in self._layout_columns:
            title = Text(column.title, justify=column.justify)
            self.add_column(title, width=column.width or max(column.least_width, spare))
        self.add_rows(self._cells(row) for row in self._listed)

    def _cells(self, row: TableRow[Key]) -> list[Text]:
        cells = [
            Text(cell, row.style, justify=column.justify, no_wrap=True, overflow="ellipsis")
            for cell, column in zip(row.cells, self._layout_columns, strict=True)
        ]
        cells[0].append(row.note, "dim")
        return cells
