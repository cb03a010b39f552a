"""The panel that shows the latest news and the few findings with most at stake."""

from textual.app import ComposeResult
from textual.content import Content

from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.live.app_state import AppState
from advisor.rules.contract import Finding
from advisor.widgets.panels.base import MUTED, Panel, Words


def marked(finding: Finding) -> Content:
    if finding.severity == "note":
        return Content.assemble(("• ", MUTED), finding.message)
    return Content.assemble(("! ", "$text-warning"), finding.message)


def notices(state: AppState, advice: Advice) -> list[Content]:
    """The news, and then the findings that nothing else on the screen covers."""
    lines = []
    if state.plugin.news and not state.plugin.has_plan:  # A plan for an absence is the headline.
        lines.append(Content.assemble(("› ", "$text-primary"), state.plugin.news))
    # The recommendation panel already shows the finding that is on offer.
    offer = phrases.offer(advice)
    for finding in phrases.shown_findings(advice):
        if finding is not offer:
            lines.append(marked(finding))
    return lines


class Findings(Panel):
    def compose(self) -> ComposeResult:
        self._lines = Words()
        yield self._lines

    def show(self, advice: Advice) -> None:
        lines = notices(self.state, advice)
        self._lines.say(Content("\n").join(lines))
        self.set_class(not lines, "-empty")

    async def on_click(self) -> None:
        await self.run_action("screen.open('findings')")
