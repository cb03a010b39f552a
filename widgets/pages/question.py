"""Asks for one whole number."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, Label


class Question(ModalScreen[None]):
    """An empty answer is given as None. Escape gives no answer."""

    BINDINGS = [Binding("escape", "dismiss")]

    def __init__(self, question: str, hint: str, most: int, answered: Callable[[int | None], object]) -> None:
        super().__init__()
        self._question = question
        self._hint = Label(hint, classes="hint")
        self._most = most
        self._answered = answered

    def compose(self) -> ComposeResult:
        yield Vertical(Label(self._question), Input(restrict="[0-9]*", max_length=9), self._hint)

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        number = int(event.value) if event.value else None
        if number is not None and number > self._most:
            self._hint.update(f"Give a number up to {self._most:,}.")
            return
        self.dismiss()
        self._answered(number)
