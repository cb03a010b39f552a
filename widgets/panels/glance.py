"""The essentials, for a pane too small for the rest."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel


class Glance(Panel):
    ticks = True

    def draw(self, view: View, width: int) -> list[Content]:
        advice, problems = view.advice, self.frame.state.problems
        position, move = advice.position, advice.moves[advice.recommendation.move]
        price = "" if move.usd is None else f" {words.usd(move.usd)}"
        return [
            *ink.prose(phrases.cache(position, self.frame.now).upper(), width, ink.cache_style(position.cache)),
            ink.clipped(phrases.context(position), width),
            *ink.prose(move.name.upper() + price, width, ink.STRONG),
            *ink.prose(f"! {problems[0]}" if problems else "", width, ink.WARNING),
        ]

    def draw_without_session(self, width: int) -> list[Content]:
        return ink.prose("Waiting for a session", width)
