"""The page that shows one move's bill by kind of token, its long-run estimate, and the assumptions behind both."""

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

# These labels are in the order of the fields of `Tokens`.
_TOKEN_KINDS = ("read from the cache", "cached for 5 min", "cached for an hour", "sent uncached", "written by Claude")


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
        advice = self.advice
        if advice is None:
            return
        rows = _bill(advice, self._move)
        self._bill.list_rows(rows)
        self._bill.display = bool(rows)
        assumptions = []
        if rows:
            assumptions = _assumptions(advice, self._move)
        self._assumed.say("\n".join(f"• {assumption}" for assumption in assumptions))

    def action_do(self, only_copy: bool) -> None:
        advice = self.advice
        if advice and close(self):
            self.app.post_message(MoveRequested(advice, self._move, only_copy))


def _bill(advice: Advice, move: Move) -> list[TableRow[str]]:
    tariff = advice.inputs.tariff
    rows = []
    for request in advice.prices[move].requests:
        rows.append(TableRow(request.label, (request.label, "", ""), "bold"))
        counts = astuple(request.tokens.times(request.times))
        for index, kind in enumerate(_TOKEN_KINDS):
            count = counts[index]
            if not count:
                continue
            usd = None
            if tariff:
                rates = astuple(tariff.at(request.tokens.context))
                usd = count * rates[index]
            rows.append(TableRow(f"{request.label} {kind}", (f"  {kind}", words.tokens(count), words.usd(usd))))
    return rows


def _assumptions(advice: Advice, move: Move) -> list[str]:
    inputs = advice.inputs
    priced = advice.prices[move]
    sentences = [
        phrases.long_run(advice, move),
        f"Each request adds about {words.tokens(inputs.estimates.growth)}, "
        f"and {inputs.estimates.restart_rate:.1%} of them find the cache gone.",
        words.sentence(phrases.trigger(inputs)),
    ]
    if priced.reread > inputs.left_to_reread:
        source = "measured in this session" if inputs.reading.learned.startup else "assumed"
        sentences.append(f"A conversation starts at {words.tokens(inputs.estimates.likely.startup)}, {source}.")
        sentences.append(f"Claude will read about {words.tokens(priced.reread)} again afterwards.")
    if inputs.reply_chance < 1:
        sentences.append(f"The chance that you reply before expiry is taken as {inputs.reply_chance:.0%}.")
    sentences.append(words.sentence(phrases.currency(advice)))
    return [sentence for sentence in sentences if sentence]


PAGE = MovePage
