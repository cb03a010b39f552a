"""Earlier prompts to go back to, in the order and words of Claude Code's own menu."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice import user_choices
from advisor.moves.move import RewindTarget
from advisor.moves.rewind import REWIND
from advisor.widgets.messages import MoveRequested, Said
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.panels.base import MUTED, STRONG, Words
from advisor.widgets.panels.choices import Choices


class RewindPage(SidePage):
    BINDINGS = [
        Binding("space", "pick(False)", "Do it"),
        Binding("enter", "pick(True)", "Price and copy", priority=True),
    ]

    def body(self) -> ComposeResult:
        self._heading, self._targets = Words(classes="heading"), Choices[str]()
        yield from (self._heading, self._targets)

    def redraw(self) -> None:
        if advice := self.advice:
            how = "There is no earlier prompt to go back to."
            if advice.targets:
                how = "Past an edit, it opens Claude Code's own menu."
            self._heading.say(("Rewind to before which prompt?\n", STRONG), (how, MUTED))
            first = advice.target or next(reversed(advice.targets), None)
            self._targets.offer([(each.id, _entry(each)) for each in advice.targets], first.id if first else None)

    def on_option_list_option_selected(self) -> None:
        self.action_pick(only_copy=False)

    def action_pick(self, only_copy: bool) -> None:
        advice = self.advice
        target = next((each for each in advice.targets if each.id == self._targets.chosen), None) if advice else None
        if advice and target and close(self):
            session, said = advice.session, advice.inputs.choices
            store = partial(
                user_choices.say_of_turn, session.id, session.prompt_id, said.done, said.wrong_path, target.id
            )
            self.app.post_message(Said(store))
            self.app.post_message(MoveRequested(advice.with_target(target), REWIND, only_copy))


def _entry(target: RewindTarget) -> Content:
    when, edited = words.clock(target.at) if target.at else "--:--", [words.file_name(path) for path in target.edited]
    dropped = words.count(target.prompts_dropped, "prompt")
    if target.cached:
        warmth = ("cached", "$text-success")
    else:
        warmth = ("fresh start", MUTED) if target.prefix.context is None else ("not cached", "$text-warning")
    return Content.assemble(
        (f"{when} ", MUTED),
        (target.prompt, STRONG),
        f"\n  drops {dropped} · {words.tokens(target.shed)} · {words.usd(target.usd)} · ",
        warmth,
        ("\n  committed since; " if target.crosses_commit else "\n  ", "$text-warning"),
        (f"edited since: {words.some(edited, 6)}" if edited else "no files edited since", MUTED),
    )


PAGE = RewindPage
