"""The five moves, side by side."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.engine import Advice
from advisor.advice.view import View
from advisor.pricing.moves import Move, MoveName
from advisor.widgets import styles
from advisor.widgets.panels.base import Choices, Panel

_CONTEXT_FROM, _BREAK_EVEN_FROM = 39, 52


def _widths(width: int) -> list[int]:
    if width >= _BREAK_EVEN_FROM:
        return [width - 41, 8, 11, 10, 12]
    return [width - 28, 8, 11, 9] if width >= _CONTEXT_FROM else [width - 19, 8, 11]


class MovesHeading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        titles = ("  move", "now", phrases.horizon_title(view.advice), "context", "break-even")
        return [styles.columns(titles, _widths(width)).stylize(styles.MUTED)]


class Moves(Choices[MoveName]):
    def rows(self, width: int) -> list[tuple[MoveName, Content]]:
        view = self.frame.state.view
        return [(name, _row(view.advice, move, width)) for name, move in view.advice.moves.items()] if view else []

    def suggestion(self) -> MoveName | None:
        view = self.frame.state.view
        return view.advice.recommendation.move if view else None


def _row(advice: Advice, move: Move, width: int) -> Content:
    recommended, hints = move.name == advice.recommendation.move, advice.inputs.hints
    if move.unavailable:
        return styles.columns((f"  {move.name}", "-", "-", "-", ""), _widths(width)).stylize(styles.MUTED)
    # Forgetting is always cheapest, so its price must not read as advice.
    proviso = " if done" if move.name == "clear" and not hints.done and _widths(width)[0] >= 15 else ""
    name = styles.line(f"{'▶' if recommended else ' '} {move.name}", (proviso, styles.MUTED))
    figures = (words.usd(move.usd), words.usd(move.horizon_usd), words.tokens(move.context_after))
    row = styles.columns((name, *figures, phrases.break_even(move)), _widths(width))
    return row.stylize_before(styles.STRONG) if recommended else row
