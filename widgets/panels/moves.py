"""Every move: what it costs now, and what it saves against continuing."""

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
        self._horizon = Words(classes="muted")
        yield from (self.table, self._horizon)

    def show(self, advice: Advice) -> None:
        self.table.list_rows([_row(advice, move) for move in MOVES])
        self._horizon.say(f" {phrases.horizon(advice)}" if advice.inputs.tariff else "")
        recommended = advice.session.id, advice.recommendation.move
        if recommended != self._recommended:
            self._recommended = recommended
            self.table.choose(advice.recommendation.move)


def _row(advice: Advice, move: Move) -> TableRow[Move]:
    priced, is_recommended = advice.prices[move], move is advice.recommendation.move
    name = f"{'▶' if is_recommended else ' '}{move.name}"
    if priced.unavailable:
        return TableRow(move, (name, "-", "-", "-"), "dim")
    figures = words.usd(priced.usd), phrases.saving(advice, move), words.tokens(priced.context_after)
    if is_recommended:
        return TableRow(move, (name, *figures), "bold")
    note = f"+{words.span(priced.extends_cache)}" if priced.extends_cache else move.suits
    return TableRow(move, (name, *figures), note=f" {note}".rstrip())
