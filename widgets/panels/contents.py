"""What fills the context."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel

_ITEMS = 12


class ContentsByKind(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        contents = view.advice.contents
        if self.frame.state.loading is not None:
            return [ink.heading("in the context", width), ink.line(("Reading…", ink.MUTED))]
        total, room = contents.total or 1, max(0, width - 24)
        return [
            ink.heading("in the context", width, f"{contents.stale_tokens / total:.0%} stale"),
            *(
                ink.line(
                    f"{kind:<13}", ink.bar(size / total, room, ink.CALM), f"{words.tokens(size):>6}{size / total:>5.0%}"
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
            ink.spread(
                item.name(view.home, 200),
                ink.line(("stale" * (id(item) in stale), ink.WARNING), f"{words.tokens(item.size):>6}"),
                width,
            )
            for item in contents.items[:_ITEMS]
        ]
        method = (
            "Each request's growth is measured from its usage, then divided among its parts by their length. "
            "Stale means read again since, or old command output."
        )
        return ink.blocks(
            [ink.heading("largest items", width), *items] if items else [], ink.prose(method, width, ink.MUTED)
        )
