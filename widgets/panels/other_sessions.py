"""The panel that lists the other running sessions, in whatever rows the overview has to spare."""

from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.reactive import var

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live import session_names
from advisor.live.board import BoardEntry
from advisor.widgets.messages import Followed
from advisor.widgets.panels.base import Column, Panel, Table, TableRow

_MOST = 12
_ROOM_FOR_A_LABEL = 40


class OtherSessions(Panel):
    minute: var[int] = var(0, init=False)

    def compose(self) -> ComposeResult:
        self._table: Table[Path] = Table(Column("other sessions", None, "left"), Column("cache", 12), Column("", 6))
        yield self._table

    def on_resize(self) -> None:
        self._table.show_header = self.size.height > 2  # With only two rows to spare, both go to sessions.
        self.watch_state()

    def watch_minute(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        named = session_names.of([entry.advice for entry in self.state.board])
        others = [row for row in self.state.board if row.advice.session.path != advice.session.path]
        self.set_class(not others, "-empty")
        self._table.list_rows([self._row(row, named[row.advice.session.id]) for row in others[:_MOST]])

    def _row(self, row: BoardEntry, name: str) -> TableRow[Path]:
        inputs = row.advice.inputs
        cache = inputs.cache
        state = phrases.cache_of(row.advice, 0)
        if row.advice.kept_warm_until:
            state = "kept warm"
        elif cache.is_warm and cache.expires_at:
            minutes = max(1, int(cache.expires_at // 60) - self.minute)
            state = f"warm {minutes} min"
            if cache.state == "expiring":
                state = f"{minutes} min left"
        elif cache.state == "unknown":
            state = state.removeprefix("cache ")
        needs = phrases.trouble(row.advice)
        if needs:
            name = f"{needs}: {name}"
        if not self._table.show_header and self.size.width >= _ROOM_FOR_A_LABEL:
            name = f"other: {name}"
        style = "bold" if row.is_warned or needs else ""
        return TableRow(row.advice.session.path, (name, state, phrases.context(inputs)), style)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        clicked_row = event.style.meta.get("row", -1)
        path = self._table.key_at(clicked_row)
        if path:
            self.post_message(Followed(path))
