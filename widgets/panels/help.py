"""The keys, the words on the screen, and any problems in full."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

_TERMS = {
    "now": "the move, up to the reply to your next prompt",
    "next N": "the same, plus N more requests on average",
    "context": "what each request carries after the move",
    "~": "worked out, where no request has measured it yet",
    "cold": "the next request pays to write the whole conversation again",
    "guard": "a hook that stops a cold /compact once",
}


class Help(Panel):
    def __init__(self, keys: dict[str, str]) -> None:
        super().__init__()
        self._keys = {"↑ ↓": "select a move"} | keys

    def draw(self, view: View, width: int) -> list[Content]:
        return self.draw_without_session(width)

    def draw_without_session(self, width: int) -> list[Content]:
        problems = [
            line for text in self.frame.state.problems for line in styles.prose(text, width, styles.WARNING, "! ")
        ]
        return styles.blocks(
            problems,
            [styles.heading("keys", width), *_listed(self._keys, 6, width)],
            [styles.heading("words", width), *_listed(_TERMS, 8, width)],
            styles.prose(
                f"Spend is counted from usage; the moves' costs are estimates. {words.API_EQUIVALENT}",
                width,
                styles.MUTED,
            ),
        )


def _listed(entries: dict[str, str], indent: int, width: int) -> list[Content]:
    return [
        line
        for key, text in entries.items()
        for line in styles.prose(text, width, lead=(key.ljust(indent), styles.KEY))
    ]
