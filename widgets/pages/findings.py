"""The page that lists every finding, and explains the rule behind the selected one."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.advice import phrases, user_choices
from advisor.rules import registry
from advisor.rules.contract import Finding
from advisor.widgets.messages import ChoiceMade, CopyRequested, MoveRequested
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
        self._heading = Words(classes="heading")
        self._findings = Choices[str](classes="wrapped")
        self._explanation = Words(classes="heading muted")
        yield self._heading
        yield self._findings
        yield self._explanation

    def redraw(self) -> None:
        advice = self.advice
        if advice is None:
            return
        dismissed = sorted(advice.inputs.choices.dismissed)
        remark = ""
        if dismissed:
            remark = f"\nDismissed for this session: {len(dismissed)}"
        findings = phrases.further_findings(advice)
        self._heading.say((words.count(len(findings), "finding"), STRONG), (remark, MUTED))
        self._findings.offer([(finding.rule, _entry(finding)) for finding in findings])
        self._explain_chosen_rule()

    def on_option_list_option_highlighted(self) -> None:
        self._explain_chosen_rule()

    def _explain_chosen_rule(self) -> None:
        rule = self._findings.chosen
        if not rule:
            self._explanation.say("")
            return
        paragraphs = registry.documentation(rule)[2:]
        self._explanation.say("\n".join(paragraphs).replace("`", ""))

    def _chosen_finding(self) -> Finding | None:
        if self.advice is None:
            return None
        for finding in self.advice.findings:
            if finding.rule == self._findings.chosen:
                return finding
        return None

    def action_dismiss_one(self) -> None:
        rule = self._findings.chosen
        if self.advice and rule:
            self._dismiss(self.advice.inputs.choices.dismissed | {rule})

    def action_restore(self) -> None:
        self._dismiss(frozenset())

    def _dismiss(self, rules: frozenset[str]) -> None:
        if self.advice:
            self.post_message(ChoiceMade(partial(user_choices.dismiss, self.advice.session.id, rules)))

    def action_copy(self) -> None:
        advice = self.advice
        finding = self._chosen_finding()
        if finding and finding.command:
            self.post_message(CopyRequested(finding.command, words.one_line(finding.command, 120)))
        elif advice and finding and finding.about:
            self.post_message(MoveRequested(advice, finding.about, only_copy=True))
        else:
            self.notify("This finding has no command.")


def _entry(finding: Finding) -> Content:
    stake = ""
    if finding.stake_usd and finding.stake_usd > 0:
        stake = f" · {words.usd(finding.stake_usd)} at stake"
    summary = registry.documentation(finding.rule)[0].replace("`", "").rstrip(".")
    return Content.assemble((summary, STRONG), (f"{stake}\n", MUTED), marked(finding))


PAGE = FindingsPage
