"""The pieces that panels are made of. Transcript text reaches them as `Content` or `Text`, and so is never markup."""

from collections.abc import Hashable, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.coordinate import Coordinate
from textual.reactive import reactive, var
from textual.widget import Widget
from textual.widgets import DataTable, Static

from advisor.advice.advice import Advice
from advisor.live.app_state import AppState

Key = TypeVar("Key", bound=Hashable)

MUTED, STRONG = "$foreground 62%", "bold"


class Panel(Widget):
    """Its page binds `state` to it."""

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


class Words(Static):
    """Hidden while it is empty, and repainted only when its text changes, which keeps an idle app cheap."""

    DEFAULT_CSS = "Words.-empty { display: none; }"

    def __init__(self, text: str = "", id: str | None = None, classes: str = "") -> None:
        self._shown = Content(text)
        super().__init__(self._shown, id=id, classes=classes if text else f"{classes} -empty", markup=False)

    def say(self, *parts: str | Content | tuple[str, str]) -> None:
        content, before = Content.assemble(*parts), self._shown
        if not content.is_same(before):
            self._shown = content
            self.set_class(not content, "-empty")
            self.update(
                content, layout=content.cell_length != before.cell_length or content.cell_length > self.size.width
            )


class Gauge(Widget):
    """Filled and empty differ in shape too, for terminals without colour."""

    DEFAULT_CSS = "Gauge { height: 1; width: 1fr; }"
    filled: reactive[int] = reactive(0)
    _share = 0.0

    def set_share(self, share: float) -> None:
        self._share = min(1.0, share)
        self.filled = max(1, round(self._share * self.size.width)) if share > 0 else 0

    def on_resize(self) -> None:
        self.set_share(self._share)

    def render(self) -> Content:
        return Content.assemble("━" * self.filled, ("─" * (self.size.width - self.filled), "$foreground 18%"))


class Column(NamedTuple):
    title: str
    width: int | None = None  # None takes what the others leave
    justify: Literal["left", "right"] = "right"
    least_width: int = 4


class TableRow(NamedTuple, Generic[Key]):
    key: Key
    cells: Sequence[str]
    style: str = ""
    note: str = ""  # dimmed, after the first cell


class Table(DataTable[Text], Generic[Key]):
    """The cursor stays with its row's key while the rows change and move."""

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
        return self._listed[index].key if 0 <= index < len(self._listed) else None

    def choose(self, key: Key) -> None:
        self.move_cursor(row=next((index for index, row in enumerate(self._listed) if row.key == key), 0))

    def on_resize(self) -> None:
        self.list_rows(self._listed)

    def list_rows(self, rows: list[TableRow[Key]]) -> None:
        before, chosen, self._listed = self._listed, self.chosen, rows
        width = self.scrollable_content_region.width
        if width == self._drawn_width and [row.key for row in rows] == [row.key for row in before]:
            for index in (index for index, row in enumerate(rows) if row != before[index]):
                for place, cell in enumerate(self._cells(rows[index])):
                    self.update_cell_at(Coordinate(index, place), cell)
            if rows != before:
                self.notify_style_update()  # it drops the old cells' renderings, which would pile up for days
            return
        self._drawn_width = width
        self.clear(columns=True)
        spare = width - sum(column.width or 0 for column in self._layout_columns)
        for column in self._layout_columns:
            title = Text(column.title, justify=column.justify)
            self.add_column(title, width=column.width or max(column.least_width, spare))
        self.add_rows(map(self._cells, rows))
        if chosen is not None:
            self.choose(chosen)

    def _cells(self, row: TableRow[Key]) -> list[Text]:
        cells = [
            Text(cell, row.style, justify=column.justify, no_wrap=True, overflow="ellipsis")
            for cell, column in zip(row.cells, self._layout_columns, strict=True)
        ]
        cells[0].append(row.note, "dim")
        return cells
