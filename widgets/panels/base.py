"""The two kinds of panel: one that is read, and one that is chosen from."""

from typing import ClassVar, Generic, TypeVar

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.frame import Frame

Key = TypeVar("Key")


class Panel(Widget):
    """Draws only while visible, and repaints only when its lines change, which keeps an idle app cheap."""

    DEFAULT_CSS = "Panel { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"
    ticks: ClassVar[bool] = False  # it shows the time
    frame = Frame()
    _drawn: tuple[int, Content] | None = None

    def draw(self, view: View, width: int) -> list[Content]:
        raise NotImplementedError

    def draw_without_session(self, width: int) -> list[Content]:
        return []

    def show(self, frame: Frame) -> None:
        before, self.frame, self._drawn = self._drawn, frame, None
        if before is None or not self.size.width:
            self.refresh(layout=before is not None)
        elif not (after := self._content(before[0])).is_same(before[1]):
            self.refresh(layout=_height(after) != _height(before[1]))

    def render(self) -> Content:
        return self._content(self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return _height(self._content(width))

    def _content(self, width: int) -> Content:
        if self._drawn is None or self._drawn[0] != width:
            view = self.frame.state.view
            self._drawn = width, styles.stacked(self.draw(view, width) if view else self.draw_without_session(width))
        return self._drawn[1]


def _height(content: Content) -> int:
    return content.plain.count("\n") + 1 if content else 0


class Choices(OptionList, Generic[Key]):
    """The highlight stays with its key while the rows change and move."""

    DEFAULT_CSS = """
    Choices {
        border: none; padding: 0; background: transparent; text-wrap: nowrap; text-overflow: ellipsis;
        scrollbar-size-vertical: 1;
        &:focus { border: none; background-tint: transparent; }
        & > .option-list--option-highlighted, &:focus > .option-list--option-highlighted {
            color: $foreground; background: $panel; text-style: none;
        }
        &:nocolor:focus > .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDINGS = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]
    ticks: ClassVar[bool] = False
    frame = Frame()
    _rows: tuple[tuple[Key, Content], ...] = ()
    _suggested: Key | None = None

    def rows(self, width: int) -> list[tuple[Key, Content]]:
        raise NotImplementedError

    def suggestion(self) -> Key | None:
        """The highlight moves here whenever this changes."""
        return None

    @property
    def chosen(self) -> Key | None:
        return None if self.highlighted is None else self._rows[self.highlighted][0]

    def on_resize(self) -> None:
        self.show(self.frame)

    def show(self, frame: Frame) -> None:
        self.frame, wanted, before = frame, self.chosen, self._rows
        self._rows = tuple(self.rows(self.scrollable_content_region.width or self.app.size.width - 2))
        keys = [key for key, _ in self._rows]
        if keys != [key for key, _ in before]:
            self.set_options(Option(content) for _, content in self._rows)
        else:
            for index, ((_, new), (_, old)) in enumerate(zip(self._rows, before, strict=True)):
                if not new.is_same(old):
                    self.replace_option_prompt_at_index(index, new)
        if (suggested := self.suggestion()) != self._suggested:
            wanted = self._suggested = suggested
        self.highlighted = keys.index(wanted) if wanted is not None and wanted in keys else 0 if keys else None
