"""All live sessions, by money at risk and deadline."""

from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.live.board import Row
from advisor.widgets import ink
from advisor.widgets.frame import Followed, Frame
from advisor.widgets.pages.base import SidePage
from advisor.widgets.panels.base import Choices, Panel


class _Heading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        until = view.advice.position.hints.away_until
        away = [ink.line((f"Advice for being away until {words.clock(until)}", ink.CALM))] if until else []
        return [*self.draw_without_session(width), *away]

    def draw_without_session(self, width: int) -> list[Content]:
        board = self.frame.state.board
        nothing = (
            [] if board else ink.prose("Claude Code lists no running session with a transcript.", width, ink.MUTED)
        )
        return [ink.heading(words.count(len(board), "live session"), width, "at risk" if board else ""), *nothing]


class Sessions(Choices[Path]):
    ticks = True

    def rows(self, width: int) -> list[tuple[Path, Content]]:
        return [(row.view.path, _row(row, self.frame, width)) for row in self.frame.state.board]


def _row(row: Row, frame: Frame, width: int) -> Content:
    view, position = row.view, row.view.advice.position
    followed, move = (
        frame.state.view is not None and frame.state.view.path == view.path,
        view.advice.recommendation.move,
    )
    risk = words.usd(row.at_risk_usd) if position.cache.is_warm else "-"
    where = " · ".join(
        filter(None, ("busy" if row.busy else "idle", words.file_name(view.home), view.branch, view.id[:8]))
    )
    cache = (phrases.cache(position, frame.now), ink.cache_style(position.cache))
    order = (phrases.headline(view.advice)[0].lower(), ink.MUTED if move == "continue" else ink.KEY)
    lines = (
        ink.spread((f"{'▶' if followed else ' '} {view.name}", ink.STRONG), (risk, ink.STRONG), width),
        ink.spread(ink.line("  ", cache, f" · {phrases.context(position)}"), order, width),
        ink.clipped((f"  {where}", ink.MUTED), width),
    )
    return ink.stacked(lines)


class BoardPage(SidePage):
    KEYS = (("⏎", "follow"), ("↑↓", "select"))

    def body(self) -> ComposeResult:
        yield _Heading(classes="top")
        yield Sessions(classes="list")

    def on_option_list_option_selected(self) -> None:
        if path := self.query_one(Sessions).chosen:
            self.app.post_message(Followed(path))
            self.dismiss()
