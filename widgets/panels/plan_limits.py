"""The panel that shows each of a plan's limits: its use, whether it lasts, its reset, and which sessions used it."""

from textual.app import ComposeResult
from textual.content import Content

from advisor.advice import plan_phrases
from advisor.advice.advice import Advice
from advisor.pricing.plan_usage import PlanUse
from advisor.widgets.panels.base import MUTED, STRONG, GrowingPanel, Words

_NEARLY_USED_PERCENT = 90
_NAME_WIDTH = 16


class PlanLimits(GrowingPanel):
    DEFAULT_CSS = "PlanLimits Words { text-wrap: nowrap; text-overflow: ellipsis; }"

    def compose(self) -> ComposeResult:
        self._lines = Words()
        yield self._lines

    def on_resize(self) -> None:
        self.redraw()

    def show(self, advice: Advice) -> None:
        limits = list(advice.plan.limits.values())
        self.set_class(not limits, "-empty")
        if not limits:
            return
        fullest = max(limits, key=lambda use: use.used_percent)
        users = {use.name: plan_phrases.users(advice, use, self.state.session_names, _NAME_WIDTH) for use in limits}
        lines = []
        for use in limits:
            lines.append(_line(advice, use))
            is_news = use is fullest or (self.screen.has_class("-tall") and users[use.name] != users[fullest.name])
            if use.shares and is_news:
                lines.append(Content.styled(f"  by {users[use.name]}", MUTED))
        self._lines.say(Content("\n").join(lines))


def _line(advice: Advice, use: PlanUse) -> Content:
    is_tight = use.runs_out_at is not None or use.used_percent >= _NEARLY_USED_PERCENT
    figure = f"{plan_phrases.short_name(use)} "
    return Content.assemble(
        (figure, MUTED),
        (f"{use.used_percent:.0f}%".rjust(12 - len(figure)), f"{STRONG} $text-warning" if is_tight else STRONG),
        (f" {plan_phrases.outlook(advice, use)}", "$text-warning" if is_tight else MUTED),
    )
