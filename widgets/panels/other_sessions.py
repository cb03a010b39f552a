"""The other live sessions, in whatever rows are spare."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.reactive import var

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live.board import BoardEntry as BoardRow
from advisor.widgets.messages import Followed
from advisor.widgets.panels.base import Column, Panel, Table, TableRow

_MOST = 12


def names(board: Sequence[BoardRow]) -> dict[str, str]:
    """By id. Sessions with one title are told apart by their branch, their folder or their latest prompt."""
    sessions = [row.advice for row in board]
    titles = Counter(advice.session.name for advice in sessions)

    def marks(advice: Advice) -> tuple[str, ...]:
        session, latest = advice.session, advice.targets[-1].prompt if advice.targets else ""
        active = words.clock(session.last_activity) if session.last_activity else ""
        return session.branch, words.file_name(session.home), words.clip(latest, 20), active

    def name(advice: Advice) -> str:
        title = advice.session.name
        if titles[title] == 1:
            return title
        twins = [marks(other) for other in sessions if other is not advice and other.session.name == title]
        own = (mark for at, mark in enumerate(marks(advice)) if mark and all(twin[at] != mark for twin in twins))
        return f"{next(own, words.one_line(advice.session.id[:8]))}: {title}"

    return {advice.session.id: name(advice) for advice in sessions}


class OtherSessions(Panel):
    minute: var[int] = var(0, init=False)

    def compose(self) -> ComposeResult:
        self._table: Table[Path] = Table(Column("other sessions", None, "left"), Column("cache", 15), Column("", 6))
        yield self._table

    def on_resize(self) -> None:
        self._table.show_header = self.size.height > 2  # the last spare rows are for sessions
        self.watch_state()

    def watch_minute(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        named = names(self.state.board)
        others = [row for row in self.state.board if row.advice.session.path != advice.session.path]
        self.set_class(not others, "-empty")
        self._table.list_rows([self._row(row, named[row.advice.session.id]) for row in others[:_MOST]])

    def _row(self, row: BoardRow, name: str) -> TableRow[Path]:
        inputs, cache = row.advice.inputs, row.advice.inputs.cache
        state = phrases.cache(inputs, 0)
        if cache.is_warm and row.is_kept_warm:
            state = "kept warm"
        elif cache.is_warm and cache.expires_at:
            minutes = max(1, int(cache.expires_at // 60) - self.minute)
            state = f"{cache.state} {minutes} min"
        if needs := phrases.needs(row.advice):
            name = f"{needs}: {name}"
        name = name if self._table.show_header else f"other: {name}"
        style = "bold" if row.is_warned or needs else ""
        return TableRow(row.advice.session.path, (name, state, phrases.context(inputs)), style)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if path := self._table.key_at(event.style.meta.get("row", -1)):
            self.post_message(Followed(path))
