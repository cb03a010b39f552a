"""The modal dialogs, which ask for a confirmation or show a text."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input

from advisor.widgets.pages.base import ScreenResult, close
from advisor.widgets.panels.base import Words
from advisor.widgets.panels.recommendation import KeyButton


class Dialog(ModalScreen[ScreenResult]):
    """In a small pane a dialog takes the whole screen. Its text scrolls, and its buttons stay in sight."""

    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = [(0, "-small"), (40, "-broad")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (20, "-tall")]

    def on_mount(self) -> None:
        self.app.clear_notifications()  # In a small pane, notifications would cover the dialog's buttons.
        # Textual's own focusing would scroll the question out of a small pane.
        fields = self.query(Input) or self.query(".dialog")
        fields.first().focus(scroll_visible=False)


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
            for paragraph in self._paragraphs:
                if paragraph:
                    yield Words(paragraph, classes="paragraph")
            with HorizontalGroup(classes="answers"):
                yield KeyButton("enter", self._yes, "answer(True)", primary=True)
                yield KeyButton("esc", "No", "answer(False)")

    def action_answer(self, yes: bool) -> None:
        close(self, yes)


class TextDialog(Dialog[None]):
    """Shows a text until the user closes the dialog, so that the text can be selected and copied by hand."""

    BINDINGS = [Binding("escape,enter,q", "close", "Close")]

    def __init__(self, title: str, paragraphs: list[str]) -> None:
        super().__init__()
        self._title_text = title
        self._paragraphs = paragraphs

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog"):
            yield Words(self._title_text, classes="title")
            for paragraph in self._paragraphs:
                if paragraph:
                    yield Words(paragraph, classes="paragraph")
            yield HorizontalGroup(KeyButton("esc", "Close", "close", primary=True), classes="answers")

    def action_close(self) -> None:
        close(self)
