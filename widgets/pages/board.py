"""The page that lists all running sessions, with the most urgent first."""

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
        Binding("space", "do", "Do it"),
        Binding("s", "keep_warm", "Warm"),
    ]

    def body(self) -> ComposeResult:
        self._heading = Words(classes="heading")
        self._sessions = Choices[Path]()
        yield self._heading
        yield self._sessions

    def watch_now(self) -> None:
        self.watch_state()

    def redraw(self) -> None:
        board = self.state.board
        names_by_id = names(board)
        remarks = []
        if not board:
            remarks.append("Claude Code lists no running session with a transcript.")
        if self.advice:
            away_until = self.advice.inputs.choices.away_until
            if away_until:
                remarks.append(f"Advice for being away until {words.clock(away_until)}.")
            remarks += phrases.plan_outlook(self.advice, names_by_id)
        title = words.count(len(board), "live session")
        self._heading.say((title, STRONG), *[(f"\n{remark}", MUTED) for remark in remarks])

        options = []
        for entry in board:
            session = entry.advice.session
            options.append((session.path, self._describe(entry, names_by_id[session.id])))
        self._sessions.offer(options)

    def _describe(self, entry: BoardEntry, name: str) -> Content:
        advice = entry.advice
        session = advice.session
        inputs = advice.inputs
        marker = " "
        if self.advice and self.advice.session.path == session.path:
            marker = "▶"
        advice_style = "bold $text-primary"
        if advice.recommendation.move is CONTINUE:
            advice_style = MUTED
        state_style = MUTED
        if advice.needs_answer:
            state_style = "bold $text-warning"
        place = [words.file_name(session.home), session.branch]
        return Content.assemble(
            (f"{marker} {name}\n  ", STRONG),
            (phrases.cache(inputs, self.now), _CACHE_STYLES[inputs.cache.state]),
            f" · {phrases.context(inputs)}{_risk(entry)}\n  ",
            (phrases.short_advice(advice), advice_style),
            (f" · {entry.state}", state_style),
            ("".join(f" · {part}" for part in place if part), MUTED),
        )

    @property
    def _chosen(self) -> Advice | None:
        for entry in self.state.board:
            if entry.advice.session.path == self._sessions.chosen:
                return entry.advice
        return None

    def on_option_list_option_selected(self) -> None:
        self.action_follow()

    def action_follow(self) -> None:
        advice = self._chosen
        if advice and close(self):
            self.app.post_message(Followed(advice.session.path))

    def action_do(self) -> None:
        advice = self._chosen
        if advice:
            self.post_message(MoveRequested(advice, advice.recommendation.move))

    def action_keep_warm(self) -> None:
        advice = self._chosen
        if advice:
            self.post_message(MoveRequested(advice, KEEP_WARM))


def _risk(entry: BoardEntry) -> str:
    if not entry.advice.inputs.cache.is_warm:
        return ""
    if entry.is_kept_warm:
        return " · kept warm"
    return f" · {words.usd(entry.at_risk_usd)} at risk"


PAGE = BoardPage
