"""Questions that interrupt: for a number, and for a yes."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input

from advisor.widgets.pages.base import ScreenResult, close
from advisor.widgets.panels.base import Words
from advisor.widgets.panels.recommendation import KeyButton


class Dialog(ModalScreen[ScreenResult]):
    def on_mount(self) -> None:
        self.app.clear_notifications()  # in a small pane they would cover the buttons


class NumberDialog(Dialog[int]):
    """An empty answer is given as EMPTY. Escape gives none."""

    EMPTY = -1
    BINDINGS = [Binding("escape", "answer(None)", "Cancel")]

    def __init__(self, question: str, hint: str, most: int, usual: dict[str, int]) -> None:
        super().__init__()
        self._question, self._hint = Words(question, classes="title"), Words(hint, classes="muted")
        self._most = most
        self._usual = usual

    def compose(self) -> ComposeResult:
        with VerticalGroup(classes="dialog"):
            yield from (self._question, Input(restrict="[0-9]*", max_length=9, compact=True), self._hint)
            yield HorizontalGroup(*(KeyButton("", label, f"answer({number})") for label, number in self._usual.items()))
            yield HorizontalGroup(KeyButton("enter", "OK", "submit", True), KeyButton("esc", "Cancel", "answer(None)"))

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if self.is_current:
            typed = self.query_one(Input).value
            if typed and int(typed) > self._most:
                self._hint.say(f"Give a number up to {self._most:,}.")
            else:
                close(self, int(typed) if typed else self.EMPTY)

    def action_answer(self, number: int | None) -> None:
        close(self, number)


class Confirmation(Dialog[bool]):
    BINDINGS = [Binding("enter,y", "answer(True)", "Yes"), Binding("escape,n,q", "answer(False)", "No")]

    def __init__(self, question: str, paragraphs: list[str], yes: str) -> None:
        super().__init__()
        self._question = question
        self._paragraphs = paragraphs
        self._yes = yes

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog"):
            yield Words(self._question, classes="title")
            yield from (Words(each, classes="paragraph") for each in self._paragraphs if each)
            yes, no = KeyButton("enter", self._yes, "answer(True)", True), KeyButton("esc", "No", "answer(False)")
            yield HorizontalGroup(yes, no)

    def action_answer(self, yes: bool) -> None:
        close(self, yes)


class TextDialog(Dialog[None]):
    """It stays until it is closed, so that its text can be selected and copied by hand."""

    BINDINGS = [Binding("escape,enter,q", "close", "Close")]

    def __init__(self, title: str, paragraphs: list[str]) -> None:
        super().__init__()
        self._title_text = title
        self._paragraphs = paragraphs

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog"):
            yield Words(self._title_text, classes="title")
            yield from (Words(each, classes="paragraph") for each in self._paragraphs if each)
            yield HorizontalGroup(KeyButton("esc", "Close", "close", True))

    def action_close(self) -> None:
        close(self)
