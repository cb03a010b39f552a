"""A screen that passes each frame on to its panels."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.screen import Screen

from advisor.advice.view import View
from advisor.widgets.frame import Frame
from advisor.widgets.panels.base import Choices, Panel
from advisor.widgets.panels.key_bar import KeyBar


class Page(Screen[None]):
    def __init__(self, frame: Frame) -> None:
        super().__init__()
        self.frame = frame

    @property
    def view(self) -> View | None:
        return self.frame.state.view

    @cached_property
    def panels(self) -> list[Panel | Choices[Any]]:
        return [each for each in self.walk_children() if isinstance(each, Panel | Choices)]

    def on_mount(self) -> None:
        self.show(self.frame)

    def show(self, frame: Frame, only_the_time_changed: bool = False) -> None:
        self.frame = frame
        for panel in self.panels:
            if panel.ticks or not only_the_time_changed:
                panel.show(frame)


class SidePage(Page):
    """Opened from the overview, and closed with Escape."""

    BINDINGS = [Binding("escape,q", "dismiss")]
    KEYS: ClassVar[Sequence[tuple[str, str]]] = (("↑↓", "scroll"),)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from self.body()
        yield KeyBar([*self.KEYS, ("esc", "back")])


def scrolling(*panels: Panel) -> ComposeResult:
    yield VerticalScroll(*panels, classes="sheet")
