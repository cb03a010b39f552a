"""The app's main screen, with its panels and its keys."""

from functools import partial
from importlib import import_module

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical, VerticalGroup
from textual.reactive import var
from textual.widgets import DataTable

from advisor.advice import choose, phrases, user_choices
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.moves.rewind import REWIND
from advisor.widgets.keys import KEYS, PAUSE_KEYS
from advisor.widgets.messages import (
    BackAtRequested,
    ChoiceMade,
    MoveRequested,
)
from advisor.widgets.pages.base import Page
from advisor.widgets.panels.base import GrowingPanel, Words
from advisor.widgets.panels.caption import CaptionPanel
from advisor.widgets.panels.context_size import ContextSize
from advisor.widgets.panels.countdown import Countdown
from advisor.widgets.panels.findings import Findings
from advisor.widgets.panels.header import SessionHeader
from advisor.widgets.panels.insights import Insights
from advisor.widgets.panels.key_row import KeyRow
from advisor.widgets.panels.move_summary import MoveSummary
from advisor.widgets.panels.moves import Moves
from advisor.widgets.panels.other_sessions import OtherSessions
from advisor.widgets.panels.plan_limits import PlanLimits
from advisor.widgets.panels.recommendation import RecommendationPanel
from advisor.widgets.panels.small_pane import SmallPane
from advisor.widgets.panels.status_notes import StatusNotes
from advisor.widgets.panels.turn import TurnPanel

_WIDTHS = [(0, "-sliver"), (34, "-narrow"), (78, "-wide")]
_HEIGHTS = [(0, "-strip"), (24, "-cramped"), (30, "-roomy"), (38, "-tall")]
# The rows that the panels of fixed height take with their margins, without them, and without their least lines.
_ROWS_WITH_MARGINS = 21
_ROWS_WITHOUT_MARGINS = 17
_ROWS_AT_LEAST = 15
_WIDTH_FOR_TURN_BESIDE = 96
_WAITING = (
    "Waiting for a session.\n\nStart Claude Code in this folder and send a prompt. Its session will appear here by "
    "itself.\n\nTo look around first, quit and run: session-advisor --demo"
)


def _size_class(length: int, breakpoints: list[tuple[int, str]]) -> str:
    reached = [css_class for least, css_class in breakpoints if least <= length]
    return reached[-1]


class Overview(Page):
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS
    BINDINGS = [
        *KEYS,
        *PAUSE_KEYS.values(),
        # The table of moves takes these keys while it is shown. A small pane has no table.
        Binding("up,left", "select(-1)", "Previous move", show=False),
        Binding("down,right", "select(1)", "Next move", show=False),
    ]
    AUTO_FOCUS = "Moves Table"

    selected: var[Move] = var(CONTINUE, init=False)
    minute: var[int] = var(0, init=False)
    muted: var[bool] = var(False, init=False)
    notice: var[str] = var("", init=False)

    _was_shown = False

    def compose(self) -> ComposeResult:
        # Textual adds the size classes only after the first frame. Adding them now saves styling the screen twice.
        self.add_class(_size_class(self.app.size.width, _WIDTHS), update=False)
        self.add_class(_size_class(self.app.size.height, _HEIGHTS), update=False)
        self.set_reactive(Overview.minute, int(self.now // 60))
        self._moves = Moves().data_bind(Overview.state)
        self._waiting = Words(_WAITING, id="waiting")

        yield CaptionPanel().data_bind(Overview.state)
        yield self._waiting
        yield SmallPane().data_bind(Overview.state, Overview.now, Overview.selected, Overview.notice)
        with Container(id="columns"):
            with VerticalGroup(id="advice"):
                yield SessionHeader().data_bind(Overview.state)
                yield Countdown().data_bind(Overview.state, Overview.now)
                # Each tick of the countdown renders its sibling widgets again, so the other panels share one group.
                with VerticalGroup():
                    yield ContextSize().data_bind(Overview.state)
                    yield PlanLimits().data_bind(Overview.state)
                    yield RecommendationPanel().data_bind(Overview.state, Overview.selected)
                    yield TurnPanel(most_workers=3, id="turn-below").data_bind(Overview.state)
                    yield self._moves
            with Vertical(id="insights"):
                yield TurnPanel(most_workers=8, id="turn-beside").data_bind(Overview.state)
                yield Insights().data_bind(Overview.state)
            with Vertical(id="remarks"):
                yield Findings().data_bind(Overview.state)
                yield MoveSummary().data_bind(Overview.state, Overview.selected)
                yield OtherSessions().data_bind(Overview.state, Overview.minute)
        yield StatusNotes().data_bind(Overview.state, Overview.muted)
        yield KeyRow().data_bind(Overview.state, Overview.selected)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        """Skips Textual's restyling when the screen is first shown, because every widget has only just been styled."""
        if not self._was_shown:
            event.refresh_styles = False
        self._was_shown = True

    def redraw(self) -> None:
        was_waiting = self.has_class("-waiting")
        self.set_class(self.advice is None, "-waiting")
        loading = self.state.loading
        if loading is None:
            self._waiting.say(_WAITING)
        else:
            self._waiting.say(f"Reading the transcript… {loading:.0%}")
        if was_waiting and self.advice:
            self.call_after_refresh(self._moves.table.focus)

    def on_resize(self) -> None:
        self.call_after_refresh(self._make_room)

    @on(GrowingPanel.Resized)
    def _make_room(self) -> None:
        """Gives up the margins, and then the least needed lines, so that the table of moves stays whole."""
        self.set_class(self.size.width >= _WIDTH_FOR_TURN_BESIDE, "-broad")
        growing = [panel for panel in self.query(GrowingPanel) if panel.id != "turn-beside"]
        room = self.size.height - sum(panel.region.height for panel in growing)
        self.set_class(room < _ROWS_WITH_MARGINS, "-crowded")
        self.set_class(room < _ROWS_WITHOUT_MARGINS, "-packed")
        self.set_class(room < _ROWS_AT_LEAST, "-overfull")

    def watch_now(self) -> None:
        self.minute = int(self.now // 60)

    def on_data_table_row_highlighted(self) -> None:
        self.selected = self._moves.table.chosen or CONTINUE

    @on(DataTable.RowSelected)
    def open_the_move(self) -> None:
        self.action_open("move")

    @on(events.Click, "#offer")
    def take_the_offer(self) -> None:
        if self.advice is None:
            return
        offer = phrases.offer(self.advice)
        if offer and offer.about:
            self._moves.table.choose(offer.about)

    @property
    def _move(self) -> Move:
        """The move under the table's cursor. `selected` can lag behind the cursor when keys are pressed quickly."""
        return self._moves.table.chosen or CONTINUE

    def action_open(self, name: str) -> None:
        if self.app.screen is not self:
            return
        if self.advice is None and name not in ("board", "help", "savings"):
            return
        if name == "rewind" and self.advice and self.advice.prices.materials.host:
            self.notify(self.advice.prices[REWIND].unavailable or "", markup=False)
            return
        # Each page is imported when it is first opened, so that the app's first frame comes sooner.
        page = import_module(f"advisor.widgets.pages.{name}").PAGE
        if name == "move":
            self.app.push_screen(page(self.state, self.now, self._move))
        else:
            self.app.push_screen(page(self.state, self.now))

    def action_select(self, step: int) -> None:
        index = MOVES.index(self._move) + step
        if 0 <= index < len(MOVES):
            self._moves.table.choose(MOVES[index])

    def action_do(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, self._move))

    def action_copy(self) -> None:
        if self.advice:
            self.post_message(MoveRequested(self.advice, self._move, only_copy=True))

    def action_back_at(self) -> None:
        if self.advice:
            self.post_message(BackAtRequested(self.advice))

    async def action_not_now(self) -> None:
        advice = self.advice
        if advice and self.state.plugin.waiting_move:
            await self.app.run_action("cancel_waiting_move")
            return
        if advice is None or not advice.recommendation.calls_for_a_move:
            return
        choices = advice.inputs.choices
        if choices.done or choices.wrong_path:
            # An earlier "task done" or "wrong path" would keep the recommendation in place, so both are withdrawn.
            self._say_of_turn(advice, done=False, wrong_path=False, rewind_to=None)
        refusal = choose.refusal(advice.prices, advice.recommendation.move, advice.occasion)
        self.post_message(ChoiceMade(partial(user_choices.say_not_now, advice.session.id, refusal, self.now)))

    def action_toggle_done(self) -> None:
        if self.advice:
            choices = self.advice.inputs.choices
            self._say_of_turn(self.advice, done=not choices.done, wrong_path=False, rewind_to=choices.rewind_to)

    def action_toggle_wrong_path(self) -> None:
        if self.advice:
            choices = self.advice.inputs.choices
            self._say_of_turn(self.advice, done=False, wrong_path=not choices.wrong_path, rewind_to=choices.rewind_to)

    def _say_of_turn(self, advice: Advice, done: bool, wrong_path: bool, rewind_to: str | None) -> None:
        session = advice.session
        store = partial(user_choices.say_of_turn, session.id, session.prompt_id, done, wrong_path, rewind_to)
        self.post_message(ChoiceMade(store))
