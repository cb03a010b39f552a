"""The size of the context, against the auto-compact trigger."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.widgets.panels.base import MUTED, STRONG, Gauge, Panel, Words

_NEARLY_FULL = 0.9


class ContextSize(Panel):
    def compose(self) -> ComposeResult:
        self._tokens, self._limit, self._gauge = Words(classes="rest"), Words(classes="end muted"), Gauge()
        yield HorizontalGroup(self._tokens, self._limit)
        yield self._gauge

    def show(self, advice: Advice) -> None:
        inputs, limits = advice.inputs, advice.inputs.limits
        self._tokens.say(("context ", MUTED), (phrases.context(inputs), STRONG))
        if limits.compact_at:
            self._limit.say(
                f"{'may auto-compact' if limits.is_guess else 'auto-compacts'} at {words.tokens(limits.compact_at)}"
            )
        else:
            self._limit.say(f"full at {words.tokens(limits.window)}" if limits.window else "its limit is unknown")
        limit = limits.compact_at or limits.window
        self._gauge.set_share(inputs.context / limit if limit else 0)
        self.set_class(bool(limit and inputs.context >= _NEARLY_FULL * limit and not limits.is_guess), "-full")
