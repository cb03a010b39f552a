"""Every finding, with its rule's explanation for the one selected."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice import user_choices
from advisor.rules import registry
from advisor.rules.contract import Finding
from advisor.widgets.messages import CopyRequested, MoveRequested, Said
from advisor.widgets.pages.base import SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words
from advisor.widgets.panels.choices import Choices
from advisor.widgets.panels.findings import marked


class FindingsPage(SidePage):
    BINDINGS = [
        Binding("d", "dismiss_one", "Dismiss"),
        Binding("u", "restore", "Restore"),
        Binding("c", "copy", "Copy"),
    ]

    def body(self) -> ComposeResult:
        self._heading, self._findings = Words(classes="heading"), Choices[str](classes="wrapped")
        self._explanation = Words(classes="heading muted")
        yield from (self._heading, self._findings, self._explanation)

    def redraw(self) -> None:
        if advice := self.advice:
            dismissed = ", ".join(sorted(advice.inputs.choices.dismissed))
            remark = f"\nDismissed for this session: {dismissed}" if dismissed else ""
            self._heading.say((words.count(len(advice.findings), "finding"), STRONG), (remark, MUTED))
            self._findings.offer([(each.rule, _entry(each)) for each in advice.findings])
            self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        rule = self._findings.chosen
        self._explanation.say("\n".join(registry.documentation(rule)[2:]).replace("`", "") if rule else "")

    def action_dismiss_one(self) -> None:
        if self.advice and (rule := self._findings.chosen):
            self._dismiss(self.advice.inputs.choices.dismissed | {rule})

    def action_restore(self) -> None:
        self._dismiss(frozenset())

    def _dismiss(self, rules: frozenset[str]) -> None:
        if self.advice:
            self.post_message(Said(partial(user_choices.dismiss, self.advice.session.id, rules)))

    def action_copy(self) -> None:
        advice = self.advice
        finding = (
            next((each for each in advice.findings if each.rule == self._findings.chosen), None) if advice else None
        )
        if finding and finding.command:
            self.post_message(CopyRequested(finding.command, words.one_line(finding.command, 120)))
        elif advice and finding and finding.about:
            self.post_message(MoveRequested(advice, finding.about, only_copy=True))
        else:
            self.notify("This finding has no command.")


def _entry(finding: Finding) -> Content:
    stake = f" · {words.usd(finding.stake_usd)} at stake" if finding.stake_usd and finding.stake_usd > 0 else ""
    return Content.assemble((finding.rule, STRONG), (f"{stake}\n", MUTED), marked(finding))


PAGE = FindingsPage
