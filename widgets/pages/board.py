"""All live sessions, by money at risk and deadline."""

from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live.board import BoardEntry
from advisor.moves.carry_on import CONTINUE
from advisor.moves.keep_warm import KEEP_WARM
from advisor.widgets.messages import Followed, MoveRequested
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.panels.base import MUTED, STRONG, Words
from advisor.widgets.panels.choices import Choices
from advisor.widgets.panels.other_sessions import names

_CACHE_STYLES = {"warm": "$text-success", "expiring": "$text-warning", "cold": "$text-error", "unknown": MUTED}


class BoardPage(SidePage):
    BINDINGS = [
        Binding("enter", "follow", "Follow", priority=True),
        Binding("space", "do(False)", "Do it"),
        Binding("s", "do(True)", "Warm"),
    ]

    def body(self) -> ComposeResult:
        self._heading, self._sessions = Words(classes="heading"), Choices[Path]()
        yield from (self._heading, self._sessions)

    def watch_now(self) -> None:
        self.watch_state()

    def redraw(self) -> None:
        board, advice, named = self.state.board, self.advice, names(self.state.board)
        until = advice.inputs.choices.away_until if advice else None
        remarks = [
            *([] if board else ["Claude Code lists no running session with a transcript."]),
            *([f"Advice for being away until {words.clock(until)}."] if until else []),
            *(phrases.plan_outlook(advice, named) if advice else []),
        ]
        self._heading.say(
            (words.count(len(board), "live session"), STRONG), *((f"\n{each}", MUTED) for each in remarks)
        )
        self._sessions.offer([(row.advice.session.path, self._entry(row, named)) for row in board])

    def _entry(self, row: BoardEntry, named: dict[str, str]) -> Content:
        advice, session, inputs = row.advice, row.advice.session, row.advice.inputs
        is_followed, move = self.advice and self.advice.session.path == session.path, advice.recommendation.move
        stake = "kept warm" if row.is_kept_warm else f"{words.usd(row.at_risk_usd)} at risk"
        risk = f" · {stake}" if inputs.cache.is_warm else ""
        where = (words.file_name(session.home), session.branch)
        return Content.assemble(
            (f"{'▶' if is_followed else ' '} {named[session.id]}\n  ", STRONG),
            (phrases.cache(inputs, self.now), _CACHE_STYLES[inputs.cache.state]),
            f" · {phrases.context(inputs)}{risk}\n  ",
            (
                phrases.short_advice(advice),
                MUTED if move is CONTINUE else "bold $text-primary",
            ),
            (f" · {row.state}", "bold $text-warning" if advice.needs_answer else MUTED),
            ("".join(f" · {part}" for part in where if part), MUTED),
        )

    @property
    def _chosen(self) -> Advice | None:
        return next((row.advice for row in self.state.board if row.advice.session.path == self._sessions.chosen), None)

    def on_option_list_option_selected(self) -> None:
        self.action_follow()

    def action_follow(self) -> None:
        if (advice := self._chosen) and close(self):
            self.app.post_message(Followed(advice.session.path))

    def action_do(self, keep_warm: bool) -> None:
        if advice := self._chosen:
            self.post_message(MoveRequested(advice, KEEP_WARM if keep_warm else advice.recommendation.move))


PAGE = BoardPage
