"""All live sessions, by money at risk and deadline."""

from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.live.board import Row
from advisor.widgets import styles
from advisor.widgets.frame import Followed, Frame
from advisor.widgets.pages.base import SidePage
from advisor.widgets.panels.base import Choices, Panel


class _Heading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        until = view.advice.inputs.hints.away_until
        away = [styles.line((f"Advice for being away until {words.clock(until)}", styles.CALM))] if until else []
        return [*self.draw_without_session(width), *away]

    def draw_without_session(self, width: int) -> list[Content]:
        board = self.frame.state.board
        nothing = (
            []
            if board
            else styles.prose("Claude Code lists no running session with a transcript.", width, styles.MUTED)
        )
        return [styles.heading(words.count(len(board), "live session"), width, "at risk" if board else ""), *nothing]


class Sessions(Choices[Path]):
    ticks = True

    def rows(self, width: int) -> list[tuple[Path, Content]]:
        return [(row.view.path, _row(row, self.frame, width)) for row in self.frame.state.board]


def _row(row: Row, frame: Frame, width: int) -> Content:
    view, inputs = row.view, row.view.advice.inputs
    followed, move = (
        frame.state.view is not None and frame.state.view.path == view.path,
        view.advice.recommendation.move,
    )
    risk = words.usd(row.at_risk_usd) if inputs.cache.is_warm else "-"
    where = " · ".join(
        filter(None, ("busy" if row.busy else "idle", words.file_name(view.home), view.branch, view.id[:8]))
    )
    cache = (phrases.cache(inputs, frame.now), styles.cache_style(inputs.cache))
    order = (phrases.headline(view.advice)[0].lower(), styles.MUTED if move == "continue" else styles.KEY)
    lines = (
        styles.spread((f"{'▶' if followed else ' '} {view.name}", styles.STRONG), (risk, styles.STRONG), width),
        styles.spread(styles.line("  ", cache, f" · {phrases.context(inputs)}"), order, width),
        styles.clipped((f"  {where}", styles.MUTED), width),
    )
    return styles.stacked(lines)


class BoardPage(SidePage):
    KEYS = (("⏎", "follow"), ("↑↓", "select"))

    def body(self) -> ComposeResult:
        yield _Heading(classes="top")
        yield Sessions(classes="list")

    def on_option_list_option_selected(self) -> None:
        if path := self.query_one(Sessions).chosen:
            self.app.post_message(Followed(path))
            self.dismiss()
