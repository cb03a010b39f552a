"""Earlier prompts to go back to, in the order and words of Claude Code's own menu."""

from textual.app import ComposeResult
from textual.content import Content

from advisor import words
from advisor.advice.engine import RewindTarget
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.frame import Copied, Said
from advisor.widgets.pages.base import SidePage
from advisor.widgets.panels.base import Choices, Panel

_HOW = 'Type /rewind and pick that prompt. "Summarize from here" keeps the lesson of what you drop.'


class _Heading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        how = _HOW if view.advice.targets else "There is no earlier prompt to go back to."
        return [styles.heading("rewind to before", width), *styles.prose(how, width, styles.MUTED)]


class Targets(Choices[int]):
    def rows(self, width: int) -> list[tuple[int, Content]]:
        view = self.frame.state.view
        return [(each.turn, _row(each, width)) for each in view.advice.targets] if view else []

    def suggestion(self) -> int | None:
        view = self.frame.state.view
        return view.advice.target.turn if view and view.advice.target else None


def _row(target: RewindTarget, width: int) -> Content:
    when, edited = words.clock(target.at) if target.at else "--:--", [words.file_name(path) for path in target.edited]
    fresh = target.from_start
    warmth = (
        ("cached", styles.GOOD)
        if target.cached
        else ("fresh start", styles.MUTED)
        if fresh
        else ("not cached", styles.WARNING)
    )
    files = f"{len(edited)} edited since: {words.some(edited, 6)}" if edited else "no files edited since"
    lines = (
        styles.line((f"{when} ", styles.MUTED), (target.prompt, styles.STRONG)),
        styles.line(f"      sheds {words.tokens(target.shed)} · {words.usd(target.usd)} · ", warmth),
        styles.line((f"      {files}", styles.MUTED)),
    )
    return styles.stacked(styles.clipped(line, width) for line in lines)


class RewindPage(SidePage):
    KEYS = (("⏎", "price it, copy /rewind"), ("↑↓", "select"))

    def body(self) -> ComposeResult:
        yield _Heading(classes="top")
        yield Targets(classes="list")

    def on_option_list_option_selected(self) -> None:
        turn = self.query_one(Targets).chosen
        for target in self.view.advice.targets if self.view else ():
            if target.turn == turn:
                self.app.post_message(Said(rewind_to=turn))
                self.app.post_message(Copied("/rewind", f'Copied /rewind. Then pick "{words.clip(target.prompt, 50)}"'))
                self.dismiss()
