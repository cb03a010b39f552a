"""The screen that stays open all day."""

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from advisor import config, words
from advisor.widgets.frame import Armed, Copied, Frame, Said
from advisor.widgets.pages import reading
from advisor.widgets.pages.base import Page
from advisor.widgets.pages.board import BoardPage
from advisor.widgets.pages.brief import BriefPage
from advisor.widgets.pages.findings import FindingsPage
from advisor.widgets.pages.question import Question
from advisor.widgets.pages.rewind import RewindPage
from advisor.widgets.panels.cache_gauge import CacheGauge
from advisor.widgets.panels.contents import ContentsByKind
from advisor.widgets.panels.context_gauge import ContextGauge
from advisor.widgets.panels.cost_chart import CostChart
from advisor.widgets.panels.findings import Findings
from advisor.widgets.panels.glance import Glance
from advisor.widgets.panels.history_charts import ContextChart
from advisor.widgets.panels.key_bar import KeyBar
from advisor.widgets.panels.masthead import Masthead
from advisor.widgets.panels.move_detail import MoveBill, MoveGist
from advisor.widgets.panels.moves import Moves, MovesHeading
from advisor.widgets.panels.notes import Notes
from advisor.widgets.panels.verdict import Verdict

_PAGES: dict[str, type[Page]] = {
    "move": reading.MovePage,
    "rewind": RewindPage,
    "brief": BriefPage,
    "board": BoardPage,
    "findings": FindingsPage,
    "contents": reading.ContentsPage,
    "graphs": reading.GraphsPage,
    "audit": reading.AuditPage,
    "receipts": reading.ReceiptsPage,
}
# Each key's action, its word in the footer, and its line of help. The footer drops keys from the end.
_KEYS = {
    "c": ("copy", "copy", "copy the selected move's command"),
    "enter": ("open('move')", "detail", "its bill, range and assumptions"),
    "h": ("open('brief')", "brief", "the handoff brief: read, edit, arm"),
    "r": ("open('rewind')", "rewind", "pick a prompt to rewind to"),
    "b": ("open('board')", "board", "all live sessions"),
    "a": ("away", "away", "say how long you will be away"),
    "d": ("toggle_hint('done')", "done", "say that the task is done"),
    "w": ("toggle_hint('wrong_path')", "wrong path", "say that this is a wrong path"),
    "n": ("remaining", "work left", "say how much work remains"),
    "f": ("open('findings')", "findings", "all findings; dismiss one"),
    "g": ("open('graphs')", "graphs", "graphs of context and cost"),
    "x": ("open('contents')", "contents", "what fills the context"),
    "l": ("open('audit')", "lost", "what the last compaction lost"),
    "p": ("open('receipts')", "receipts", "receipts: estimates beside bills"),
    "t": ("app.switch_theme", "theme", "dark or light"),
    "m": ("app.mute", "mute", "mute the bell and notifications"),
    "q": ("app.quit", "quit", "quit"),
}


class Overview(Page):
    HORIZONTAL_BREAKPOINTS = [(0, "-sliver"), (34, "-narrow"), (78, "-medium"), (108, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-strip"), (12, "-cramped"), (24, "-short"), (36, "-tall")]
    BINDINGS = [*(Binding(key, action) for key, (action, _, _) in _KEYS.items()), Binding("question_mark", "help")]

    def compose(self) -> ComposeResult:
        self._moves = Moves()
        yield from (Glance(), Masthead())
        with Horizontal(id="columns"):
            with Vertical(id="advice"):
                yield from (CacheGauge(), ContextGauge(), Verdict(), MovesHeading(), self._moves)
                yield from (MoveGist(id="gist"), MoveBill(classes="large"), Findings(id="below", classes="-fitted"))
            with Vertical(id="evidence"):
                yield from (MoveBill(id="bill"), CostChart(classes="large"), ContextChart(classes="large"))
                yield from (ContentsByKind(classes="large"), Findings(classes="-fitted"))
        yield Notes()
        footer = [("⏎" if key == "enter" else key, word) for key, (_, word, _) in _KEYS.items()]
        yield KeyBar([*footer, ("?", "help")])

    def show(self, frame: Frame, only_the_time_changed: bool = False) -> None:
        if not only_the_time_changed:
            self._moves.show(frame)
        super().show(replace(frame, selected=self._moves.chosen or "continue"), only_the_time_changed)

    def on_option_list_option_highlighted(self) -> None:
        if self._moves.chosen != self.frame.selected:
            self.show(self.frame)

    def on_option_list_option_selected(self) -> None:
        self.action_open("move")

    def action_open(self, name: str) -> None:
        if self.view or name == "board":
            self.app.push_screen(_PAGES[name](self.frame))

    def action_help(self) -> None:
        self.app.push_screen(reading.HelpPage(self.frame, {key: line for key, (_, _, line) in _KEYS.items()}))

    def action_copy(self) -> None:
        if self.view is None:
            return
        advice, name = self.view.advice, self.frame.selected
        command, unavailable = advice.commands[name], advice.moves[name].unavailable
        if unavailable or command is None:
            self.notify(unavailable or "There is no command to copy: just send your next prompt.", markup=False)
        elif name != "handoff":
            where = (
                f'. Then pick "{words.clip(advice.target.prompt, 50)}"' if name == "rewind" and advice.target else ""
            )
            self.post_message(Copied(command, f"Copied {words.clip(command, 120)}{where}"))
        elif self.frame.state.record.can_deliver_brief:
            self.post_message(Armed())
        else:
            self.post_message(Copied(advice.brief, "Copied the brief. Type /clear, then paste it."))

    def action_toggle_hint(self, name: str) -> None:
        if self.view:
            said = getattr(self.view.advice.inputs.hints, name)
            self.post_message(Said(**{"done": False, "wrong_path": False, name: not said}))

    def action_remaining(self) -> None:
        question = Question(
            "How many more requests?",
            "One prompt often takes five to ten. Leave it empty for our estimate.",
            config.MAX_REMAINING,
            lambda count: self.post_message(Said(remaining=count)),
        )
        self.app.push_screen(question)

    def action_away(self) -> None:
        def answered(minutes: int | None) -> None:
            self.post_message(Said(away_until=self.frame.now + 60 * minutes if minutes else None))
            if minutes and len(self.frame.state.board) > 1:
                self.action_open("board")

        hint = "Every live session is priced again. Leave it empty if you are back."
        self.app.push_screen(Question("Away for how many minutes?", hint, config.MAX_AWAY_MINUTES, answered))
