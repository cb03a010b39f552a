"""The panel that shows, while Claude works, what the turn and each running agent have cost, and at what rate."""

from textual.content import Content

from advisor.advice import turn_phrases
from advisor.advice.advice import Advice
from advisor.widgets.panels.base import MUTED, STRONG, GrowingPanel, ends

_COST_WIDTH = 7
_RATE_WIDTH = 9


class TurnPanel(GrowingPanel):
    DEFAULT_CSS = "TurnPanel { text-wrap: nowrap; }"
    _rows: tuple[turn_phrases.TurnRow, ...] = ()

    def __init__(self, most_workers: int, id: str) -> None:
        super().__init__(id=id)
        self._most_workers = most_workers

    def show(self, advice: Advice) -> None:
        rows = tuple(turn_phrases.rows(advice, self._most_workers))
        self.update_classes({"-idle": not rows, "-at-work": bool(rows)})
        if rows != self._rows:
            self.refresh(layout=len(rows) != len(self._rows))
            self._rows = rows

    def get_content_height(self, *_: object) -> int:
        return len(self._rows)

    def render(self) -> Content:
        lines = []
        for index, row in enumerate(self._rows):
            name = Content(f" {row.name}") if index else Content.styled(row.name, STRONG)
            figures = Content.assemble((f"{row.cost:>{_COST_WIDTH}}", STRONG), (f"{row.rate:>{_RATE_WIDTH}}", MUTED))
            line = ends(name, figures, self.size.width)
            lines.append(line.stylize("$text-warning") if row.is_looping else line)
        return Content("\n").join(lines)
