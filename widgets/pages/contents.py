"""What fills the context."""

from textual.app import ComposeResult

from advisor import words
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import Column, Table, TableRow, Words

_ITEMS = 12
_METHOD = (
    "Each request's growth is measured, and then divided among its parts by their length. "
    "Stale means read again since, or old command output."
)


class ContentsPage(SidePage):
    def body(self) -> ComposeResult:
        self._kinds: Table[str] = Table(Column("in the context", None, "left"), Column("tokens", 7), Column("", 6))
        self._items: Table[int] = Table(Column("largest items", None, "left"), Column("tokens", 7), Column("", 6))
        yield Sheet(self._kinds, self._items, Words(_METHOD, classes="muted"))

    def redraw(self) -> None:
        if self.advice is None or self.state.loading is not None:
            return
        contents, home = self.advice.facts.contents, self.advice.session.home
        total, stale = contents.total or 1, set(map(id, contents.stale))
        kinds = [
            TableRow(kind, (kind, words.tokens(size), f"{size / total:.0%}")) for kind, size in contents.by_kind if size
        ]
        self._kinds.list_rows(kinds)
        items = [
            TableRow(index, (item.name(home, 200), words.tokens(item.size), "stale" if id(item) in stale else ""))
            for index, item in enumerate(contents.items[:_ITEMS])
        ]
        self._items.list_rows(items)


PAGE = ContentsPage
