"""Every finding, with its rule's explanation for the one selected."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.rules import registry
from advisor.widgets import styles
from advisor.widgets.frame import Copied, Said
from advisor.widgets.pages.base import SidePage
from advisor.widgets.panels.base import Choices, Panel
from advisor.widgets.panels.findings import mark


class _Heading(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        dismissed = sorted(view.advice.inputs.hints.dismissed)
        return [
            styles.heading(
                words.count(len(view.advice.findings), "finding"), width, "at stake" * bool(view.advice.findings)
            ),
            *styles.prose(f"Dismissed for this session: {', '.join(dismissed)}" * bool(dismissed), width, styles.MUTED),
        ]


class AllFindings(Choices[str]):
    def rows(self, width: int) -> list[tuple[str, Content]]:
        view, rows = self.frame.state.view, []
        for each in view.advice.findings if view else ():
            stake = words.usd(each.stake_usd) if each.stake_usd and each.stake_usd > 0 else ""
            title = styles.spread(styles.line(mark(each), (each.rule, styles.STRONG)), stake, width)
            rows.append((each.rule, styles.stacked([title, *styles.prose(each.message, width, lead="  ")])))
        return rows


class _Explanation(Panel):
    rule: str | None = None

    def draw(self, view: View, width: int) -> list[Content]:
        paragraphs = registry.documentation(self.rule)[2:] if self.rule else []
        return [line for text in paragraphs for line in styles.prose(text.replace("`", ""), width, styles.MUTED)]


class FindingsPage(SidePage):
    BINDINGS = [Binding("d", "dismiss_finding"), Binding("u", "restore"), Binding("c", "copy")]
    KEYS = (("d", "dismiss"), ("u", "restore all"), ("c", "copy"))

    def body(self) -> ComposeResult:
        self._findings, self._explanation = AllFindings(classes="list"), _Explanation(classes="top")
        yield from (_Heading(classes="top"), self._findings, self._explanation)

    def on_option_list_option_highlighted(self) -> None:
        self._explain(self._findings.chosen)

    def action_dismiss_finding(self) -> None:
        if self.view and (rule := self._findings.chosen):
            self.post_message(Said(dismissed=self.view.advice.inputs.hints.dismissed | {rule}))
            self._explain(None)

    def action_restore(self) -> None:
        self.post_message(Said(dismissed=frozenset()))

    def action_copy(self) -> None:
        if self.view is None:
            return
        advice = self.view.advice
        finding = next((each for each in advice.findings if each.rule == self._findings.chosen), None)
        if command := finding and (finding.command or (finding.move and advice.commands[finding.move])):
            self.post_message(Copied(command, f"Copied {words.one_line(command, 120)}"))
        else:
            self.notify("This finding has no command.")

    def _explain(self, rule: str | None) -> None:
        self._explanation.rule = rule
        self._explanation.show(self.frame)
