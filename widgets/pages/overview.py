"""The screen that stays open all day."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalGroup
from textual.reactive import var
from textual.screen import Screen
from textual.widgets import DataTable, Footer

from advisor import config
from advisor.advice import choose, phrases, user_choices
from advisor.moves.carry_on import CONTINUE
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.move import Move
from advisor.widgets.messages import MoveRequested, Said
from advisor.widgets.pages.base import Page
from advisor.widgets.panels.base import Words
from advisor.widgets.panels.context_size import ContextSize
from advisor.widgets.panels.countdown import Countdown
from advisor.widgets.panels.findings import Findings
from advisor.widgets.panels.header import SessionHeader
from advisor.widgets.panels.move_summary import MoveSummary
from advisor.widgets.panels.moves import Moves
from advisor.widgets.panels.other_sessions import OtherSessions
from advisor.widgets.panels.recommendation import RecommendationPanel
from advisor.widgets.panels.small_pane import SmallPane
from advisor.widgets.panels.status_notes import StatusNotes

_WIDTHS = [(0, "-sliver"), (34, "-narrow"), (78, "-wide")]
_HEIGHTS = [(0, "-strip"), (14, "-cramped"), (27, "-roomy")]
_WAITING = (
    "Waiting for a session.\n\nStart Claude Code in this folder and send a prompt. Its session will appear here by "
    "itself.\n\nTo look around first, quit and run: session-advisor --demo"
)


def _key(key: str, action: str, name: str, explanation: str, show: bool = False) -> Binding:
    return Binding(key, action, name, show=show, tooltip=explanation)


# The footer, the help page, the key panel and the command palette are all made from these.
KEYS = (
    _key("question_mark", "open('help')", "Help", "every key, and what words mean", show=True),
    _key("a", "away", "Away", "say how long you will be away", show=True),
    _key("r", "open('rewind')", "Rewind", "pick a prompt to rewind to", show=True),
    _key("b", "open('board')", "Board", "all live sessions", show=True),
    _key("h", "open('brief')", "Brief", "the handoff brief: read, edit, arm"),
    _key("space", "do", "Do it", "carry out the selected move"),
    _key("c", "copy", "Copy", "copy the selected move's command"),
    _key("enter", "open('move')", "Detail", "the selected move's bill"),
    _key("s", "keep_warm", "Keep warm", "keep the cache warm, or stop that"),
    _key("z", "not_now", "Not now", "have the advice step back"),
    _key("d", "toggle_hint(True)", "Task done", "say that the task is done"),
    _key("w", "toggle_hint(False)", "Wrong path", "say that this is a wrong path"),
    _key("n", "remaining", "Work left", "say how much work remains"),
    _key("f", "open('findings')", "Findings", "all findings; dismiss one"),
    _key("g", "open('graphs')", "Graph", "the context over time"),
    _key("x", "open('contents')", "Contents", "what fills the context"),
    _key("l", "open('audit')", "Lost", "what the last compaction lost"),
    _key("p", "open('receipts')", "Receipts", "spend, plan use, and past bills"),
    _key("t", "app.switch_theme", "Dark or light", "switch between dark and light"),
    _key("m", "app.mute", "Mute", "mute the bell and notifications"),
    _key("q", "app.quit", "Quit", "quit"),
)


class Overview(Page):
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS
    BINDINGS = list(KEYS)
    AUTO_FOCUS = "Moves Table"

    selected: var[Move] = var(CONTINUE, init=False)
    minute: var[int] = var(0, init=False)
    muted: var[bool] = var(False, init=False)

    _was_shown = False

    def compose(self) -> ComposeResult:
        # Textual sets these only after the first frame, which would be laid out for no size, and styled twice.
        for length, steps in zip(self.app.size, (_WIDTHS, _HEIGHTS), strict=True):
            self.add_class(max(step for step in steps if step[0] <= length)[1], update=False)
        state, now, selected = Overview.state, Overview.now, Overview.selected
        self._moves = Moves().data_bind(state)
        self.set_reactive(Overview.minute, int(self.now // 60))
        self._waiting = Words(_WAITING, id="waiting")
        yield from (self._waiting, SmallPane().data_bind(state, now), SessionHeader().data_bind(state))
        with Horizontal(id="columns"):
            with Vertical(id="advice"):
                yield Countdown().data_bind(state, now)
                # Grouped, because each tick renders the countdown's siblings again.
                yield VerticalGroup(
                    ContextSize().data_bind(state), RecommendationPanel().data_bind(state, selected), self._moves
                )
            with Vertical(id="beside"):
                yield from (MoveSummary().data_bind(state, selected), Findings().data_bind(state))
                yield OtherSessions().data_bind(state, Overview.minute)
        yield StatusNotes().data_bind(state, Overview.muted)
        yield Footer(compact=True)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        """The first time, every widget has only just been styled."""
        event.refresh_styles &= self._was_shown
        self._was_shown = True

    def redraw(self) -> None:
        was_waiting = self.has_class("-waiting")
        self.set_class(self.advice is None, "-waiting")
        loading = self.state.loading
        self._waiting.say(_WAITING if loading is None else f"Reading the transcript… {loading:.0%}")
        if was_waiting and self.advice:
            self.call_after_refresh(self._moves.table.focus)

    def watch_now(self) -> None:
        self.minute = int(self.now // 60)

    def on_data_table_row_highlighted(self) -> None:
        self.selected = self._moves.table.chosen or CONTINUE

    @on(DataTable.RowSelected)
    def open_the_move(self) -> None:
        self.action_open("move")

    @on(events.Click, "#offer")
    def take_the_offer(self) -> None:
        if self.advice and (offer := phrases.offer(self.advice)) and offer.about:
            self._moves.table.choose(offer.about)

    @property
    def _move(self) -> Move:
        """Keys can come faster than the table's word that its cursor has moved."""
        return self._moves.table.chosen or CONTINUE

    def _open(self, screen: Callable[[], Screen[None]]) -> None:
        if self.app.screen is self:
            self.app.push_screen(screen())

    def action_open(self, name: str) -> None:
        if self.advice or name in ("board", "help"):
            page = import_module(f"advisor.widgets.pages.{name}").PAGE  # the first frame waits for none of them
            self._open(partial(page, self.state, self.now, *([self._move] if name == "move" else [])))

    def action_do(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, self._move))

    def action_copy(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, self._move, only_copy=True))

    def action_keep_warm(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, KEEP_WARM))

    def action_not_now(self) -> None:
        if (advice := self.advice) and advice.recommendation.move is not CONTINUE:
            said, session = advice.inputs.choices, advice.session
            if said.done or said.wrong_path:  # or the user's earlier word would still lead
                self.post_message(
                    Said(partial(user_choices.say_of_turn, session.id, session.prompt_id, False, False, None))
                )
            refusal = choose.refusal(advice.prices, advice.recommendation.move, advice.occasion)
            self.post_message(Said(partial(user_choices.say_not_now, session.id, refusal, self.now)))

    def action_toggle_hint(self, is_done: bool) -> None:
        if advice := self.advice:
            said, session = advice.inputs.choices, advice.session
            done, wrong_path = is_done and not said.done, not is_done and not said.wrong_path
            store = partial(user_choices.say_of_turn, session.id, session.prompt_id, done, wrong_path, said.rewind_to)
            self.post_message(Said(store))

    def action_remaining(self) -> None:
        def answered(count: int | None) -> None:
            if self.advice and count is not None:
                stated = None if count < 0 else count
                self.post_message(Said(partial(user_choices.say_remaining, self.advice.session.id, stated, self.now)))

        hint = "One prompt often takes five to ten. Leave it empty for our estimate."
        self._ask("How many more requests?", hint, config.MAX_REMAINING, {"5": 5, "20": 20, "100": 100}, answered)

    def action_away(self) -> None:
        def answered(minutes: int | None) -> None:
            if minutes is not None:
                until = self.now + 60 * minutes if minutes > 0 else None
                self.post_message(Said(partial(user_choices.say_away, until, self.now)))

        hint = "Every live session is priced again, and nothing is spent. Leave it empty if you are back."
        usual = {"15 min": 15, "45 min": 45, "90 min": 90, "4 h": 240}
        self._ask("Away for how many minutes?", hint, config.MAX_AWAY_MINUTES, usual, answered)

    def _ask(self, text: str, hint: str, most: int, usual: dict[str, int], then: Callable[[int | None], None]) -> None:
        from advisor.widgets.pages.dialogs import NumberDialog  # as with the pages

        if self.app.screen is self:
            self.app.push_screen(NumberDialog(text, hint, most, usual), then)
