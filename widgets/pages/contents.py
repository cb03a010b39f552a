"""The page that shows what fills the context, by kind and by largest item."""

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
        contents = self.advice.facts.contents
        total = contents.total or 1
        kind_rows = []
        for kind, size in contents.by_kind:
            if size:
                kind_rows.append(TableRow(kind, (kind, words.tokens(size), f"{size / total:.0%}")))
        self._kinds.list_rows(kind_rows)

        stale_ids = {id(item) for item in contents.stale}
        item_rows = []
        for index, item in enumerate(contents.items[:_ITEMS]):
            name = item.name(self.advice.session.home, 200)
            remark = "stale" if id(item) in stale_ids else ""
            item_rows.append(TableRow(index, (name, words.tokens(item.size), remark)))
        self._items.list_rows(item_rows)


PAGE = ContentsPage
