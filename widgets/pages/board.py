"""The page that lists the running sessions, with the most urgent first, and then those that have ended."""

import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message

from advisor import words
from advisor.advice import conversation, phrases, plan_phrases
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.history.ended import PastSession
from advisor.live import history, session_names
from advisor.live.board import BoardEntry
from advisor.live.history import SessionHistory
from advisor.live.session_survey import Survey, Surveyor
from advisor.moves.carry_on import CONTINUE
from advisor.usage import sum_if_known
from advisor.widgets.messages import BackAtRequested, CopyRequested, Followed, MoveRequested, Reported
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.pages.history import HistoryPage
from advisor.widgets.panels.base import MUTED, STRONG, Words, cache_style, ends, key_link
from advisor.widgets.panels.choices import Choices

_WIDEST = 100


@dataclass
class Surveyed(Message):
    survey: Survey


@dataclass
class HistoryRead(Message):
    history: SessionHistory


class BoardPage(SidePage):
    VERTICAL_BREAKPOINTS = [(0, "-short"), (16, "-tall")]
    BINDINGS = [
        Binding("h", "history", "History"),
        Binding("o", "order", "By cost"),
        Binding("w", "savings", "Saved"),
        Binding("enter", "open", "Open", priority=True, show=False),
        Binding("space", "do", "Do it", show=False),
        Binding("s", "back_at", "Back at", show=False),
    ]
    _survey = Survey()
    _surveyor: Surveyor | None = None
    _is_by_cost = False
    _went_on_in: Mapping[str, str] = {}  # The ended sessions that are listed as part of a later one.

    def body(self) -> ComposeResult:
        self._heading = Words(classes="heading")
        self._sessions = Choices[Path]()
        self._hint = Words(id="detail")
        yield from (self._heading, self._sessions, self._hint)

    def on_mount(self) -> None:
        if self.state.setup is None:
            return
        self._surveyor = Surveyor(self.state.setup, self.now, lambda each: self.post_message(Surveyed(each)))
        self.call_after_refresh(self._surveyor.start)

    def on_unmount(self) -> None:
        if self._surveyor:
            self._surveyor.stop()

    def on_surveyed(self, message: Surveyed) -> None:
        self._survey = message.survey
        running = {entry.advice.session.id: entry.advice.session for entry in self.state.board}
        listed = {past.advice.session.id: past.advice.session for past in self._survey.ended} | running
        self._went_on_in = {
            earlier: latest
            for earlier, latest in conversation.latest_parts(listed.values()).items()
            if latest in listed and earlier not in running
        }
        self.redraw()
        if self._is_by_cost and self._survey.is_complete:
            self._sessions.action_first()

    def on_resize(self) -> None:
        self.redraw()

    def watch_now(self) -> None:
        if self.is_current:
            self.watch_state()

    def redraw(self) -> None:
        names_by_id = session_names.of([entry.advice for entry in self.state.board])
        entries = {}
        for entry in self.state.board:
            session = entry.advice.session
            entries[session.path] = self._describe_running(entry, names_by_id[session.id])
        ended = [past for past in self._survey.ended if past.advice.session.path not in entries]
        ended = [past for past in ended if past.advice.session.id not in self._went_on_in]
        for past in ended:
            entries[past.advice.session.path] = self._describe_ended(past)
        paths = list(entries)
        if self._is_by_cost:
            paths.sort(key=lambda path: -(self._spent_usd(path) or 0))
        self._sessions.offer([(path, entries[path]) for path in paths])
        self._show_heading(names_by_id, len(ended))
        self._show_hint()

    def _show_heading(self, names_by_id: dict[str, str], ended: int) -> None:
        count = f", {ended:,} ended"
        if not self._survey.is_complete:
            count = ", reading the rest…"
        remarks = list(self._survey.problems[:1])
        if self._survey.has_more:
            remarks.append("The latest and the dearest. For the rest, run: session-advisor report --all")
        if self._is_by_cost:
            remarks.append("Dearest first. Shared history counts once.")
        if self.advice:
            away_until = self.advice.inputs.choices.away_until
            if away_until:
                remarks.append(f"Advice for being away until {words.clock(away_until)}.")
            for use in self.advice.plan.limits.values():
                remarks.append(plan_phrases.summary(self.advice, use, self.state.session_names | names_by_id))
        title = words.count(len(self.state.board), "live session")
        self._heading.say((title, STRONG), count, *[(f"\n{remark}", MUTED) for remark in remarks])

    def _show_hint(self) -> None:
        running = self._chosen_running
        past = self._chosen_ended
        if running:
            hints = [key_link("enter", "Follow", "screen.open")]
            if running.recommendation.move is not CONTINUE:
                hints.append(key_link("space", running.recommendation.move.name.capitalize(), "screen.do"))
            hints.append(key_link("s", "Back at…", "screen.back_at"))
            self._hint.say(Content("  ").join(hints))
        elif past:
            copy = key_link("space", "Copy the command to resume it:", "screen.do")
            notes = (past.why, _next_step(past))
            share = self._survey.shares.get(past.advice.session.id)
            if share and share.continued_in:
                copy = key_link("space", "Copy the command for this one anyway:", "screen.do")
                warning = f"This is the older part of {share.continued_in[:8]}, which is the one to resume.\n"
                copy = Content.assemble((warning, "$text-warning"), copy)
            self._hint.say(copy, f"\n{past.command}", *[(f"\n{note}", MUTED) for note in notes if note])
        else:
            self._hint.say("")

    def _spent_usd(self, path: Path) -> float | None:
        """What the whole conversation has cost, through any undo or handoff."""
        earlier = [earlier for earlier, latest in self._went_on_in.items() if latest == path.stem]
        shares = self._survey.shares
        costs = [self._own_usd(path), *(shares[each].usd for each in earlier if each in shares)]
        return sum_if_known(costs)

    def _own_usd(self, path: Path) -> float | None:
        """The report's figure. The followed session's figure goes on growing."""
        share = self._survey.shares.get(path.stem)
        if self.advice is None or self.advice.session.path != path:
            return share.usd if share else None
        measured_usd = self.advice.spend.measured_usd
        if share is None or share.usd is None or share.transcript_usd is None or measured_usd is None:
            return measured_usd
        return share.usd + measured_usd - share.transcript_usd

    def _kinship(self, path: Path) -> Content:
        """A line for a session that shares its history with another."""
        share = self._survey.shares.get(path.stem)
        if share is None or not share.kinship or share.copied_from in self._went_on_in:
            return Content()
        text = f"\n  {words.one_line(path.stem[:8])}: {share.kinship}"
        if share.copied_usd:
            whole_usd = (self._spent_usd(path) or 0) + share.copied_usd
            text += f"\n  {words.usd(whole_usd)} with the history that it copied"
        return Content.styled(text, "$text-warning" if share.continued_in else MUTED)

    def _first_line(self, path: Path, name: str) -> Content:
        is_followed = self.advice is not None and self.advice.session.path == path
        marker = "▶" if is_followed else " "
        spent = Content()
        if self._survey.is_complete:
            spent = Content.assemble((words.usd(self._spent_usd(path)), STRONG), (" spent", MUTED))
        width = min(_WIDEST, self.size.width - 2) - 1
        return ends(Content.styled(f"{marker} {name}", STRONG), spent, width)

    def _describe_running(self, entry: BoardEntry, name: str) -> Content:
        advice = entry.advice
        inputs = advice.inputs
        advice_style = "bold $text-primary"
        if not advice.recommendation.calls_for_a_move:
            advice_style = MUTED
        state_style = MUTED
        if advice.needs_answer:
            state_style = "bold $text-warning"
        return Content.assemble(
            self._first_line(advice.session.path, name),
            "\n  ",
            (phrases.cache_of(advice, self.now), cache_style(advice)),
            f" · {phrases.context(inputs)}{_risk(entry)}\n  ",
            (phrases.short_advice(advice), advice_style),
            (f" · {entry.state}", state_style),
            (_place(advice), MUTED),
            self._kinship(advice.session.path),
        )

    def _describe_ended(self, past: PastSession) -> Content:
        advice = past.advice
        is_this_week = self.now - past.ended_at < 6 * 86_400
        ended = time.strftime("%a %H:%M" if is_this_week else "%Y-%m-%d", time.localtime(past.ended_at))
        cheaper = ""
        if past.move is not CONTINUE:
            cheaper = f" · or {past.move.name} {words.usd(past.way_back_usd)}"
        return Content.assemble(
            self._first_line(advice.session.path, advice.session.name),
            (f"\n  ended {ended} · {phrases.context(advice.inputs)}{_place(advice)}", MUTED),
            f"\n  resume {words.usd(past.resume_usd)}",
            (cheaper, "bold $text-primary"),
            self._kinship(advice.session.path),
        )

    @property
    def _chosen_running(self) -> Advice | None:
        for entry in self.state.board:
            if entry.advice.session.path == self._sessions.chosen:
                return entry.advice
        return None

    @property
    def _chosen_ended(self) -> PastSession | None:
        for past in self._survey.ended:
            if past.advice.session.path == self._sessions.chosen:
                return past
        return None

    def on_option_list_option_highlighted(self) -> None:
        self._show_hint()

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        advice = self._chosen_running
        if advice is None:
            self.action_history()
        elif close(self):
            self.app.post_message(Followed(advice.session.path))

    def action_history(self) -> None:
        path = self._sessions.chosen
        if path is None or self.state.setup is None or self.app.screen is not self:
            return
        if self.advice and self.advice.session.path == path:
            self.app.push_screen(HistoryPage(self.state, self.now))
            return
        self._hint.say(("Reading its transcript…", MUTED))
        threading.Thread(target=self._read_history, args=(path, self.state.setup), name="history", daemon=True).start()

    def _read_history(self, path: Path, setup: Setup) -> None:
        try:
            self.post_message(HistoryRead(history.of_transcript(path, setup.for_transcript(path).price_table)))
        except (AdvisorError, OSError) as error:
            self.post_message(Reported(describe(error), failed=True))

    def on_history_read(self, message: HistoryRead) -> None:
        self._show_hint()
        if self.app.screen is self:
            self.app.push_screen(HistoryPage(self.state, self.now, message.history))

    def action_order(self) -> None:
        self._is_by_cost = not self._is_by_cost
        self.redraw()
        self._sessions.action_first()

    def action_savings(self) -> None:
        from advisor.widgets.pages.savings import SavingsPage

        if self.app.screen is self:
            self.app.push_screen(SavingsPage(self.state, self.now))

    def action_do(self) -> None:
        advice = self._chosen_running
        past = self._chosen_ended
        if advice:
            self.post_message(MoveRequested(advice, advice.recommendation.move))
        elif past:
            self.post_message(CopyRequested(past.command, "the command that resumes it", _next_step(past)))

    def action_back_at(self) -> None:
        advice = self._chosen_running
        if advice:
            self.post_message(BackAtRequested(advice))


def _next_step(past: PastSession) -> str:
    if not past.then_type:
        return ""
    return f"Then type {words.one_line(past.then_type, 200)}"


def _place(advice: Advice) -> str:
    parts = [words.file_name(advice.session.home), advice.session.branch]
    return "".join(f" · {part}" for part in parts if part)


def _risk(entry: BoardEntry) -> str:
    if not entry.advice.inputs.cache.is_warm or entry.advice.kept_warm_until:
        return ""
    return f" · {words.usd(entry.at_risk_usd)} at risk"


PAGE = BoardPage
