"""The handoff brief: read it, edit it, copy it or arm it."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.brief import by_claude
from advisor.widgets import styles
from advisor.widgets.frame import Armed, Copied, Frame, Said
from advisor.widgets.pages.base import SidePage, scrolling
from advisor.widgets.panels.base import Panel


class _Heading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, advice = self.frame.state, view.advice
        size = words.tokens(len(advice.brief) / state.record.chars_per_token)
        lines = [styles.heading("brief", width, f"~{size} tokens · handoff {words.usd(advice.moves['handoff'].usd)}")]
        if state.loading is not None:
            lines += styles.prose("Still reading the transcript, so it is not complete.", width, styles.WARNING)
        if state.armed:
            lines += styles.prose(
                "A brief is armed for this project's next /clear. Press a to withdraw it.", width, styles.GOOD
            )
        if state.brief_edited_at:
            edited = (
                f"Edited at {words.clock(state.brief_edited_at)}" + ", and work has gone on" * state.brief_is_behind
            )
            lines += styles.prose(
                f"{edited}. Write it afresh with z.", width, styles.WARNING if state.brief_is_behind else styles.CALM
            )
        offer = by_claude.offer(advice.inputs, advice.moves["continue"], state.record.brief_budget)
        return [*lines, *styles.prose(offer, width, styles.MUTED, ("p ", styles.KEY))]


class BriefText(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        lines: list[Content] = []
        for text in view.advice.brief.splitlines():
            bullet, style = "- " * text.startswith("- "), styles.KEY if text.startswith("#") else ""
            lines += styles.prose(text.removeprefix(bullet), width, style, bullet) or [styles.BLANK]
        return lines


class BriefPage(SidePage):
    BINDINGS = [
        Binding("a", "arm"),
        Binding("c", "copy"),
        Binding("e", "edit"),
        Binding("p", "ask"),
        Binding("z", "reset"),
    ]
    KEYS = (("a", "arm"), ("c", "copy"), ("e", "edit"), *SidePage.KEYS)

    def body(self) -> ComposeResult:
        yield _Heading(classes="top")
        yield from scrolling(BriefText())

    def action_arm(self) -> None:
        self.post_message(Armed(not self.frame.state.armed))

    def action_copy(self) -> None:
        if self.view:
            self.post_message(Copied(self.view.advice.brief, "Copied the brief. Type /clear, then paste it."))

    def action_ask(self) -> None:
        self.post_message(Copied(by_claude.PROMPT, "Copied a prompt that has Claude write the brief."))

    def action_edit(self) -> None:
        if self.view:
            self.app.push_screen(BriefEditor(self.frame, self.view.advice.brief))

    def action_reset(self) -> None:
        self.post_message(Said(brief=None))


class BriefEditor(SidePage):
    """Leaving keeps the edits, so that no key loses them."""

    BINDINGS = [Binding("escape,ctrl+s", "keep", priority=True)]
    KEYS = (("ctrl+z", "undo"),)

    def __init__(self, frame: Frame, brief: str) -> None:
        super().__init__(frame)
        self._brief = brief

    def body(self) -> ComposeResult:
        from textual.widgets import TextArea  # slow to import, and seldom needed

        self._editor = TextArea(self._brief, classes="list", compact=True)
        yield self._editor

    def action_keep(self) -> None:
        if self._editor.text != self._brief:
            self.app.post_message(Said(brief=words.clean(self._editor.text) or None))
        self.dismiss()
