"""The page that lists earlier prompts to rewind to, in the order and words of Claude Code's own menu."""

from collections.abc import Sequence
from functools import partial

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice import user_choices
from advisor.advice.advice import Advice
from advisor.moves.move import RewindTarget
from advisor.moves.rewind import REWIND
from advisor.widgets.messages import ChoiceMade, MoveRequested
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.panels.base import MUTED, STRONG, Words
from advisor.widgets.panels.choices import Choices


class RewindPage(SidePage):
    BINDINGS = [
        Binding("enter,space", "pick", "Rewind", key_display="enter", priority=True),
    ]

    def body(self) -> ComposeResult:
        self._heading = Words(classes="heading")
        self._targets = Choices[str]()
        yield self._heading
        yield self._targets

    def redraw(self) -> None:
        advice = self.advice
        if advice is None:
            return
        remark = "There is no earlier prompt to go back to."
        highlighted = None
        if advice.targets:
            remark = "Past an edit, it opens Claude Code's own menu."
            highlighted = advice.targets[-1].id
        if advice.target:
            highlighted = advice.target.id
        self._heading.say(("Rewind to before which prompt?\n", STRONG), (remark, MUTED))
        self._targets.offer([(target.id, _entry(target)) for target in advice.targets], first=highlighted)

    def on_option_list_option_selected(self) -> None:
        self.action_pick()

    def action_pick(self) -> None:
        advice = self.advice
        if advice is None:
            return
        target = self._chosen_among(advice.targets)
        if target is None or not close(self):
            return
        request_rewind(self.app, advice, target)

    def _chosen_among(self, targets: Sequence[RewindTarget]) -> RewindTarget | None:
        for target in targets:
            if target.id == self._targets.chosen:
                return target
        return None


def request_rewind(app: App[None], advice: Advice, target: RewindTarget) -> None:
    """Remembers the prompt that the user picked, and asks for the rewind to it."""
    session = advice.session
    said = advice.inputs.choices
    store = partial(user_choices.say_of_turn, session.id, session.prompt_id, said.done, said.wrong_path, target.id)
    app.post_message(ChoiceMade(store))
    app.post_message(MoveRequested(advice.with_target(target), REWIND))


def _entry(target: RewindTarget) -> Content:
    when = words.clock(target.at) if target.at else "--:--"
    dropped = words.count(target.prompts_dropped, "prompt")
    commit_warning = "committed since; " if target.crosses_commit else ""
    return Content.assemble(
        (f"{when} ", MUTED),
        (target.prompt, STRONG),
        f"\n  drops {dropped} · {words.tokens(target.shed)} · {words.usd(target.usd)} · ",
        _cache_label(target),
        (f"\n  {commit_warning}", "$text-warning"),
        (_edits_since(target), MUTED),
    )


def _cache_label(target: RewindTarget) -> Content:
    if target.cached:
        return Content.styled("cached", "$text-success")
    if target.prefix.context is None:
        return Content.styled("fresh start", MUTED)
    return Content.styled("not cached", "$text-warning")


def _edits_since(target: RewindTarget) -> str:
    if not target.edited:
        return "no files edited since"
    names = [words.file_name(path) for path in target.edited]
    return f"edited since: {words.some(names, 6)}"


PAGE = RewindPage
