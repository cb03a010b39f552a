"""The panel that shows the context's size against the point at which Claude Code compacts by itself."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.widgets.panels.base import MUTED, STRONG, Gauge, Panel, Words

_NEARLY_FULL = 0.9


class ContextSize(Panel):
    def compose(self) -> ComposeResult:
        self._tokens = Words(classes="rest")
        self._limit = Words(classes="end muted")
        self._gauge = Gauge()
        yield HorizontalGroup(self._tokens, self._limit)
        yield self._gauge

    def show(self, advice: Advice) -> None:
        inputs = advice.inputs
        limits = inputs.limits
        self._tokens.say(("context ", MUTED), (phrases.context(inputs), STRONG))
        self._limit.say(_limit_text(advice))
        limit = limits.compact_at or limits.window
        share = inputs.context / limit if limit else 0
        self._gauge.set_share(share)
        self.set_class(share >= _NEARLY_FULL and not limits.is_guess, "-full")


def _limit_text(advice: Advice) -> str:
    limits = advice.inputs.limits
    if limits.compact_at and limits.is_guess:
        return f"may auto-compact at {words.tokens(limits.compact_at)}"
    if limits.compact_at:
        return f"auto-compacts at {words.tokens(limits.compact_at)}"
    if limits.window:
        return f"full at {words.tokens(limits.window)}"
    return "its limit is unknown"
