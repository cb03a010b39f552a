"""The footer: as many keys as fit, and always the last."""

from collections.abc import Sequence

from textual.content import Content

from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel


class KeyBar(Panel):
    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; padding: 0 1; background: $surface; }"

    def __init__(self, keys: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self._keys = [styles.line((key, styles.KEY), (f" {label}", styles.MUTED)) for key, label in keys]

    def draw(self, view: View, width: int) -> list[Content]:
        keys = list(self._keys)
        while len(keys) > 1 and sum(each.cell_length + 2 for each in keys) - 2 > width:
            del keys[-2]
        return [Content("  ").join(keys)]

    def draw_without_session(self, width: int) -> list[Content]:
        return [styles.line(("q", styles.KEY), (" quit  ", styles.MUTED), self._keys[-1])]
