"""What must stay in sight: problems, what the user has told us, and whether one key can act."""

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from advisor import words
from advisor.widgets.panels.base import MUTED, Panel, Words


class StatusNotes(Panel):
    muted: var[bool] = var(False, init=False)

    def compose(self) -> ComposeResult:
        self._problems, self._facts = Words(id="problems"), Words()
        yield from (self._problems, self._facts)

    def watch_muted(self) -> None:
        self.watch_state()

    def redraw(self) -> None:
        state, advice = self.state, self.state.advice
        self._problems.say("\n".join(f"! {problem}" for problem in state.problems))
        if advice is None:
            return
        choices = advice.inputs.choices
        said = [
            "task done" if choices.done else "",
            "wrong path" if choices.wrong_path else "",
            "" if choices.remaining is None else f"{words.count(choices.remaining, 'request')} left",
            f"away until {words.clock(choices.away_until)}" if choices.away_until else "",
            state.plugin.keep_warm.text if state.plugin.keep_warm and not state.leading_keep_warm else "",
            "brief armed" if state.armed else "",
            f"{words.count(len(advice.facts.running), 'job')} running" if advice.facts.running else "",
        ]
        plugin = "plugin connected" if state.plugin.is_connected else "no plugin"
        quiet = [
            "client exited" if advice.session.has_exited else plugin,
            "muted" if self.muted else "",
            state.guard_note,
            f"{words.count(advice.skipped_lines, 'unreadable line')} skipped" if advice.skipped_lines else "",
        ]
        parts = [Content.styled(each, "$text-primary") for each in said if each]
        self._facts.say(
            Content.styled(" · ", MUTED).join(parts + [Content.styled(each, MUTED) for each in quiet if each])
        )

    async def on_click(self) -> None:
        await self.run_action("screen.open('help')")
