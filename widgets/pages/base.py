"""The base classes of the app's pages, which receive the app's state and redraw when it changes."""

from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import Footer

from advisor.advice.advice import Advice
from advisor.live.app_state import AppState

ScreenResult = TypeVar("ScreenResult")


def close(screen: Screen[ScreenResult], result: ScreenResult | None = None) -> bool:
    """Closes the screen if it is still on top, and returns whether it was.

    A burst of key presses can ask twice, and a second dismissal would close the screen beneath.
    """
    is_open = screen.app.screen is screen
    if is_open:
        screen.dismiss(result)
    return is_open


class Page(Screen[None]):
    state: var[AppState] = var(AppState(), init=False)
    now: var[float] = var(0.0, init=False)

    def __init__(self, state: AppState, now: float) -> None:
        super().__init__()
        self.set_reactive(Page.state, state)
        self.set_reactive(Page.now, now)

    @property
    def advice(self) -> Advice | None:
        return self.state.advice

    def on_mount(self) -> None:
        self.redraw()

    def watch_state(self) -> None:
        if self.is_mounted:
            self.redraw()

    def redraw(self) -> None:
        """Pages override this to update their own widgets. Panels update themselves."""


class SidePage(Page):
    """A page that opens on top of the overview, and closes with Escape."""

    BINDINGS = [Binding("escape", "back", "Back"), Binding("q", "back", "Back", show=False)]

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from self.body()
        yield Footer(compact=True, show_command_palette=False)

    def action_back(self) -> None:
        close(self)


class Sheet(VerticalScroll):
    """A scrolling container for a page of text."""
