"""The essentials, for a pane too small for the rest."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel


class Glance(Panel):
    ticks = True

    def draw(self, view: View, width: int) -> list[Content]:
        advice, problems = view.advice, self.frame.state.problems
        inputs, move = advice.inputs, advice.moves[advice.recommendation.move]
        price = "" if move.usd is None else f" {words.usd(move.usd)}"
        return [
            *styles.prose(phrases.cache(inputs, self.frame.now).upper(), width, styles.cache_style(inputs.cache)),
            styles.clipped(phrases.context(inputs), width),
            *styles.prose(move.name.upper() + price, width, styles.STRONG),
            *styles.prose(f"! {problems[0]}" if problems else "", width, styles.WARNING),
        ]

    def draw_without_session(self, width: int) -> list[Content]:
        return styles.prose("Waiting for a session", width)
