"""The table of moves, with what each costs now and what is certain about its return."""

from textual.app import ComposeResult

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.widgets.panels.base import Column, Panel, Table, TableRow


class Moves(Panel):
    _recommended: tuple[str, Move] | None = None

    def compose(self) -> ComposeResult:
        columns = (Column("cost now", 8), Column("repaid in", 13), Column("size", 6))
        self.table: Table[Move] = Table(Column(" move", None, "left", least_width=10), *columns, selectable=True)
        yield self.table

    def show(self, advice: Advice) -> None:
        self.table.list_rows([_row(advice, move) for move in MOVES])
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
    cells = (name, words.usd(priced.usd), phrases.payback(advice, move), words.tokens(priced.context_after))
    style = "bold" if is_recommended else ""
    return TableRow(move, cells, style, note=f" {move.short_note}".rstrip())
