"""The dialog that asks when the user will be back, and shows the plan and its total as they type."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.widgets import Input

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.keep_warm import back_at, return_time
from advisor.keep_warm.back_at import Absence
from advisor.widgets.pages.base import close
from advisor.widgets.pages.dialogs import Dialog
from advisor.widgets.panels.base import Words
from advisor.widgets.panels.recommendation import KeyButton


class BackAtDialog(Dialog[Absence]):
    BINDINGS = [
        Binding("escape", "cancel", "Cancel"),
        Binding("plus", "switch_scope", "This session, or all", priority=True),
    ]

    def __init__(self, advices: list[Advice], setup: Setup, now: float) -> None:
        """The first advice is for the session that the user asked about, and the rest for the other live ones."""
        super().__init__()
        self._advices = advices
        self._setup = setup
        self._now = now
        self._is_for_all = False
        self._absence: Absence | None = None

    def compose(self) -> ComposeResult:
        usual = return_time.usual_lengths(self._advices[0])
        away_until = self._advices[0].inputs.choices.away_until
        self._time = Input(words.clock(away_until) if away_until else usual[1], max_length=16, compact=True)
        self._plan = Words(classes="paragraph")
        self._accept = KeyButton("enter", "", "accept", primary=True)
        self._scope = KeyButton("+", "", "switch_scope")
        self._scope.display = len(self._advices) > 1
        with VerticalScroll(classes="dialog"):
            yield Words("Back at what time, or in how long?", classes="title")
            yield self._time
            yield HorizontalGroup(*(KeyButton("", each, f"fill('{each}')") for each in usual))
            yield self._plan
            yield Words("It goes on with this app closed, and ends with your next prompt.", classes="muted")
            with VerticalGroup(classes="answers"):
                yield HorizontalGroup(self._accept, KeyButton("esc", "No", "cancel"))
                yield self._scope

    def on_input_changed(self) -> None:
        self._scope.relabel("Only this session" if self._is_for_all else f"All {len(self._advices)} live sessions")
        try:
            until = return_time.parse(self._time.value, self._now)
        except AdvisorError as error:
            self._absence = None
            self._plan.say(str(error))
        else:
            advices = self._advices if self._is_for_all else self._advices[:1]
            self._absence = back_at.plan_for(advices, until, self._setup)
            self._plan.say("\n".join(self._absence.lines))
            self._accept.relabel(f"Use it, {words.usd(self._absence.usd)}")
        self._accept.display = self._absence is not None

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_fill(self, length: str) -> None:
        self._time.value = length

    def action_switch_scope(self) -> None:
        self._is_for_all = not self._is_for_all
        self.on_input_changed()

    def action_accept(self) -> None:
        if self._absence:
            close(self, self._absence)

    def action_cancel(self) -> None:
        close(self)
