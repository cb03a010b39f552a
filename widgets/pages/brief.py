"""The page where the user reads, edits, or copies the handoff brief."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from advisor import words
from advisor.advice import brief_request
from advisor.advice.advice import Advice
from advisor.brief.compose import Brief
from advisor.live.app_state import AppState
from advisor.moves.handoff import HANDOFF
from advisor.widgets.messages import ArmingToggled, BriefEdited, CopyRequested, MoveRequested
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.panels.base import MUTED, STRONG, Words


class BriefPage(SidePage):
    BINDINGS = [
        Binding("space", "do", "Do it"),
        Binding("a", "arm", "For /clear"),
        Binding("c", "copy", "Copy"),
        Binding("e", "edit", "Edit"),
        Binding("p", "ask", "Have Claude write it", show=False),
        Binding("z", "reset", "Drop edits", show=False),
    ]
    _shown: Brief | None = None

    def body(self) -> ComposeResult:
        self._heading = Words(classes="heading")
        self._text = TextArea(read_only=True, show_cursor=False, compact=True, highlight_cursor_line=False)
        yield self._heading
        yield self._text

    def redraw(self) -> None:
        advice = self.advice
        if advice is None:
            return
        self._show_heading(advice)
        if advice.brief != self._shown:
            self._shown = advice.brief
            scrolled_to = self._text.scroll_y
            self._text.load_text(advice.brief.text)
            self._text.scroll_to(y=scrolled_to, animate=False)

    def _show_heading(self, advice: Advice) -> None:
        size = words.tokens(advice.brief.size / advice.inputs.chars_per_token)
        price = words.usd(advice.prices[HANDOFF].usd)
        parts: list[str | tuple[str, str]] = [("Brief", STRONG), f" · about {size} tokens · handoff {price}"]
        if self.state.armed:
            parts.append(
                ("\nA brief is waiting for this project's next /clear. Press a to withdraw it.", "$text-warning")
            )
        if advice.brief.edited:
            edited = "Edited"
            if self.state.brief_is_behind:
                edited = "Edited, and work has gone on since"
            parts.append((f"\n{edited}. ", "$text-warning"))
            parts.append(_link("z drops the edits.", "reset"))
        offer = brief_request.offer(advice, self.state.config.brief.budget_tokens)
        parts.append((f"\n{offer} ", MUTED))
        parts.append(_link("p copies a prompt for that.", "ask"))
        self._heading.say(*parts)

    def action_do(self) -> None:
        advice = self.advice
        if advice and close(self):
            self.app.post_message(MoveRequested(advice, HANDOFF))

    def action_arm(self) -> None:
        self.post_message(ArmingToggled())

    def action_copy(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, HANDOFF, only_copy=True))

    def action_ask(self) -> None:
        self.post_message(CopyRequested(brief_request.PROMPT, "a prompt that has Claude write the brief"))

    def action_edit(self) -> None:
        if self.app.screen is self:
            self.app.push_screen(BriefEditor(self.state, self.now, self._text.text))

    def action_reset(self) -> None:
        self.post_message(BriefEdited(None))


def _link(text: str, action: str) -> tuple[str, str]:
    """Clickable text that runs an action, for keys that do not fit in a narrow footer."""
    return text, f"@click=screen.{action}"


class BriefEditor(SidePage):
    """An editor for the brief. Closing the editor always keeps the edits, so that no key press can lose them."""

    BINDINGS = [Binding("escape,ctrl+s", "back", "Keep the edits", priority=True)]

    def __init__(self, state: AppState, now: float, brief: str) -> None:
        super().__init__(state, now)
        self._brief = brief
        self._editor = TextArea(brief, compact=True)

    def body(self) -> ComposeResult:
        yield self._editor

    def action_back(self) -> None:
        if close(self) and self._editor.text != self._brief:
            self.app.post_message(BriefEdited(words.clean(self._editor.text) or None))


PAGE = BriefPage
