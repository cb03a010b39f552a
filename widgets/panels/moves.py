"""The table of moves, with what each costs now and what each saves against continuing."""

from textual.app import ComposeResult

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.widgets.panels.base import Column, Panel, Table, TableRow, Words


class Moves(Panel):
    _recommended: tuple[str, Move] | None = None

    def compose(self) -> ComposeResult:
        columns = (Column("cost now", 8), Column("saves", 8), Column("context", 8))
        self.table: Table[Move] = Table(Column(" move", None, "left", least_width=10), *columns, selectable=True)
        self._horizon = Words(id="horizon", classes="muted")
        yield self.table
        yield self._horizon

    def show(self, advice: Advice) -> None:
        self.table.list_rows([_row(advice, move) for move in MOVES])
        horizon = ""
        if advice.inputs.tariff:
            horizon = f"{phrases.horizon(advice)}\n{phrases.read_weight(advice)}".rstrip()
        self._horizon.say(horizon)
        # The cursor jumps only when the recommendation or the session changes, so the user's selection stays put.
        recommended = (advice.session.id, advice.recommendation.move)
        if recommended != self._recommended:
            self._recommended = recommended
            self.table.choose(advice.recommendation.move)


def _row(advice: Advice, move: Move) -> TableRow[Move]:
    priced = advice.prices[move]
    is_recommended = move is advice.recommendation.move
    marker = "▶" if is_recommended else " "
    name = marker + move.name
    if priced.unavailable:
        return TableRow(move, (name, "-", "-", "-"), "dim")
    cells = (name, words.usd(priced.usd), phrases.saving(advice, move), words.tokens(priced.context_after))
    note = move.short_note
    if priced.extends_cache:
        note = f"+{words.span(priced.extends_cache)}"
    style = "bold" if is_recommended else ""
    return TableRow(move, cells, style, note=f" {note}".rstrip())
