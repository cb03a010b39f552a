"""One move in full: its bill, token by token, and what that assumes."""

from msgspec.structs import astuple
from textual.app import ComposeResult
from textual.binding import Binding

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live.app_state import AppState
from advisor.moves.move import Move
from advisor.widgets.messages import MoveRequested
from advisor.widgets.pages.base import Sheet, SidePage, close
from advisor.widgets.panels.base import Column, Table, TableRow, Words
from advisor.widgets.panels.move_summary import MoveSummary

_CLASSES = ("read from the cache", "cached for 5 min", "cached for an hour", "sent uncached", "written by Claude")


class MovePage(SidePage):
    BINDINGS = [
        Binding("space", "do(False)", "Do it"),
        Binding("c", "do(True)", "Copy"),
        Binding("enter", "back", "Back", show=False),
    ]

    def __init__(self, state: AppState, now: float, move: Move) -> None:
        super().__init__(state, now)
        self._move = move

    def body(self) -> ComposeResult:
        summary = MoveSummary().data_bind(MovePage.state)
        summary.set_reactive(MoveSummary.selected, self._move)
        self._bill: Table[str] = Table(Column("the bill", None, "left"), Column("tokens", 8), Column("cost", 9))
        self._assumed = Words(classes="muted")
        yield Sheet(summary, self._bill, self._assumed)

    def redraw(self) -> None:
        if advice := self.advice:
            self._bill.list_rows(rows := _bill(advice, self._move))
            self._bill.display = bool(rows)
            self._assumed.say("\n".join(f"• {each}" for each in _assumptions(advice, self._move)) if rows else "")

    def action_do(self, only_copy: bool) -> None:
        if (advice := self.advice) and close(self):
            self.app.post_message(MoveRequested(advice, self._move, only_copy))


def _bill(advice: Advice, move: Move) -> list[TableRow[str]]:
    rows, tariff = list[TableRow[str]](), advice.inputs.tariff
    for request in advice.prices[move].requests:
        rates = astuple(tariff.at(request.tokens.context)) if tariff else (None,) * len(_CLASSES)
        rows.append(TableRow(request.label, (request.label, "", ""), "bold"))
        for name, count, rate in zip(_CLASSES, astuple(request.tokens.times(request.times)), rates, strict=True):
            if count:
                cost = words.usd(None if rate is None else count * rate)
                rows.append(TableRow(f"{request.label} {name}", (f"  {name}", words.tokens(count), cost)))
    return rows


def _assumptions(advice: Advice, move: Move) -> list[str]:
    inputs, priced = advice.inputs, advice.prices[move]
    said = [
        f"{phrases.horizon(advice)}. Press n on the main screen to change that.",
        f"Each request adds about {words.tokens(inputs.estimates.growth)}, "
        f"and {inputs.estimates.restart_rate:.1%} of them find the cache gone.",
        words.sentence(phrases.trigger(inputs)),
    ]
    if priced.reread > inputs.left_to_reread:
        source = "measured in this session" if inputs.reading.learned.startup else "assumed"
        said.append(f"A conversation starts at {words.tokens(inputs.estimates.likely.startup)}, {source}.")
        said.append(f"Claude will read about {words.tokens(priced.reread)} again afterwards.")
    if inputs.reply_chance < 1:
        said.append(f"The chance that you reply before expiry is taken as {inputs.reply_chance:.0%}.")
    return [*said, phrases.ON_A_PLAN if advice.plan_use else words.API_EQUIVALENT]


PAGE = MovePage
