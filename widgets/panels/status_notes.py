"""The panel above the footer. It shows problems, the user's choices, and the state of the plugin and the guard."""

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from advisor import words
from advisor.advice.advice import Advice
from advisor.live import headlines
from advisor.widgets.panels.base import MUTED, Panel, Words


class StatusNotes(Panel):
    muted: var[bool] = var(False, init=False)

    def compose(self) -> ComposeResult:
        self._problems = Words(id="problems")
        self._notes = Words(id="notes")
        yield self._problems
        yield self._notes

    def watch_muted(self) -> None:
        self.watch_state()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        # Two lines' worth of text wraps to the three that there is room for. The help page has each problem whole.
        room = 2 * (self.size.width or self.app.size.width)
        self._problems.say("\n".join(f"! {words.problem(problem, room)}" for problem in self.state.problems))
        advice = self.state.advice
        if advice is None:
            return
        notes = [Content.styled(note, "$text-primary") for note in self._highlighted_notes(advice)]
        notes += [Content.styled(note, MUTED) for note in self._quiet_notes(advice)]
        self._notes.say(Content.styled(" · ", MUTED).join(notes))

    def _highlighted_notes(self, advice: Advice) -> list[str]:
        choices = advice.inputs.choices
        notes = []
        if choices.done:
            notes.append("task done")
        if choices.wrong_path:
            notes.append("wrong path")
        if choices.remaining is not None:
            notes.append(f"{words.count(choices.remaining, 'request')} left")
        subject = headlines.of(self.state, advice).subject
        if choices.away_until and subject != "absence":
            notes.append(f"back at {words.clock(choices.away_until)}")
        automatic = self.state.plugin.automatic
        if automatic.is_paused:
            notes.append("automatic paused")
        elif automatic.next_step and subject not in ("automatic", "absence"):
            notes.append(f"automatic: {automatic.next_step}")
        if self.state.armed:
            notes.append("brief waits for /clear")
        if advice.jobs_at_work:
            notes.append(f"{words.count(len(advice.jobs_at_work), 'job')} running")
        return notes

    def _quiet_notes(self, advice: Advice) -> list[str]:
        notes = []
        if advice.session.has_exited:
            notes.append("client exited")
        elif self.state.plugin.is_connected:
            notes.append("plugin connected")
        else:
            notes.append("no plugin")
        if self.muted:
            notes.append("muted")
        if self.state.guard_note:
            notes.append(self.state.guard_note)
        if advice.skipped_lines:
            notes.append(f"{words.count(advice.skipped_lines, 'unreadable line')} skipped")
        return notes

    async def on_click(self) -> None:
        await self.run_action("screen.open('help')")
