"""What fills the context."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

_ITEMS = 12


class ContentsByKind(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        contents = view.advice.contents
        if self.frame.state.loading is not None:
            return [styles.heading("in the context", width), styles.line(("Reading…", styles.MUTED))]
        total, room = contents.total or 1, max(0, width - 24)
        return [
            styles.heading("in the context", width, f"{contents.stale_tokens / total:.0%} stale"),
            *(
                styles.line(
                    f"{kind:<13}",
                    styles.bar(size / total, room, styles.CALM),
                    f"{words.tokens(size):>6}{size / total:>5.0%}",
                )
                for kind, size in contents.by_kind.items()
                if size > 0
            ),
        ]


class LargestItems(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        contents = view.advice.contents
        stale = set(map(id, contents.stale))
        items = [
            styles.spread(
                item.name(view.home, 200),
                styles.line(("stale" * (id(item) in stale), styles.WARNING), f"{words.tokens(item.size):>6}"),
                width,
            )
            for item in contents.items[:_ITEMS]
        ]
        method = (
            "Each request's growth is measured from its usage, then divided among its parts by their length. "
            "Stale means read again since, or old command output."
        )
        return styles.blocks(
            [styles.heading("largest items", width), *items] if items else [], styles.prose(method, width, styles.MUTED)
        )
