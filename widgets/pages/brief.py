"""The handoff brief: read it, edit it, copy it, arm it or hand off with it."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import TextArea

from advisor import words
from advisor.advice import brief_by_claude
from advisor.brief.compose import Brief
from advisor.live.app_state import AppState
from advisor.moves.handoff import HANDOFF
from advisor.widgets.messages import ArmingToggled, BriefEdited, CopyRequested, MoveRequested
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.panels.base import MUTED, STRONG, Words


class BriefPage(SidePage):
    BINDINGS = [
        Binding("space", "do", "Do it"),
        Binding("a", "arm", "Arm"),
        Binding("c", "copy", "Copy"),
        Binding("e", "edit", "Edit"),
        Binding("p", "ask", "Have Claude write it", show=False),
        Binding("z", "reset", "Drop edits", show=False),
    ]
    _shown: Brief | None = None

    def body(self) -> ComposeResult:
        self._heading = Words(classes="heading")
        self._text = TextArea(read_only=True, show_cursor=False, compact=True, highlight_cursor_line=False)
        yield from (self._heading, self._text)

    def redraw(self) -> None:
        state, advice = self.state, self.advice
        if advice is None:
            return
        size, price = advice.brief.size / advice.inputs.chars_per_token, words.usd(advice.prices[HANDOFF].usd)
        edited = "Edited, and work has gone on since" if state.brief_is_behind else "Edited"
        remarks = [
            "A brief is armed for this project's next /clear. Press a to withdraw it." if state.armed else "",
        ]
        self._heading.say(
            ("Brief", STRONG),
            f" · about {words.tokens(size)} tokens · handoff {price}",
            *((f"\n{each}", "$text-warning") for each in remarks if each),
            *(
                [(f"\n{edited}. ", "$text-warning"), _link("z drops the edits.", "reset")]
                if advice.brief.edited
                else []
            ),
            (f"\n{brief_by_claude.offer(advice, state.config.brief.budget_tokens)} ", MUTED),
            _link("p copies a prompt for that.", "ask"),
        )
        if advice.brief != self._shown:
            self._shown, top = advice.brief, self._text.scroll_y
            self._text.load_text(advice.brief.text)
            self._text.scroll_to(y=top, animate=False)

    def action_do(self) -> None:
        if (advice := self.advice) and close(self):
            self.app.post_message(MoveRequested(advice, HANDOFF))

    def action_arm(self) -> None:
        self.post_message(ArmingToggled())

    def action_copy(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, HANDOFF, only_copy=True))

    def action_ask(self) -> None:
        self.post_message(CopyRequested(brief_by_claude.PROMPT, "a prompt that has Claude write the brief"))

    def action_edit(self) -> None:
        if self.app.screen is self:
            self.app.push_screen(BriefEditor(self.state, self.now, self._text.text))

    def action_reset(self) -> None:
        self.post_message(BriefEdited(None))


def _link(text: str, action: str) -> tuple[str, str]:
    """For the keys that a narrow footer has no room for."""
    return text, f"@click=screen.{action}"


class BriefEditor(SidePage):
    """Leaving keeps the edits, so that no key loses them."""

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
