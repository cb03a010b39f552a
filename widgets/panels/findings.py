"""The few findings with most at stake."""

from textual.app import ComposeResult
from textual.content import Content

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.rules.contract import Finding
from advisor.widgets.panels.base import MUTED, Panel, Words


def marked(finding: Finding) -> Content:
    return Content.assemble(("• ", MUTED) if finding.severity == "note" else ("! ", "$text-warning"), finding.message)


class Findings(Panel):
    def compose(self) -> ComposeResult:
        self._lines = Words()
        yield self._lines

    def show(self, advice: Advice) -> None:
        receipt = self.state.past.new_receipt
        news = self.state.plugin.news, phrases.receipt(receipt) if receipt else ""
        lines = [Content.assemble(("› ", "$text-primary"), each) for each in news if each]
        lines += [marked(each) for each in phrases.shown_findings(advice) if each is not phrases.offer(advice)]
        self._lines.say(Content("\n").join(lines))
        self.set_class(not lines, "-empty")

    async def on_click(self) -> None:
        await self.run_action("screen.open('findings')")
