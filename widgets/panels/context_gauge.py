"""The size of the context, against the auto-compact trigger."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import ink, plots
from advisor.widgets.panels.base import Panel
from advisor.widgets.panels.cache_gauge import NOTE_WIDTH

_NEARLY_FULL = 0.9
_TREND_WIDTH = 7


class ContextGauge(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        position, sizes = view.advice.position, self.frame.state.record.timeline.sizes
        limits = position.limits
        trend = plots.resampled(sizes, min(len(sizes), _TREND_WIDTH))
        spark = plots.bars(trend, max(sizes, default=0), 1, ["$primary 45%"] * len(trend))[0]
        label = ink.line(("CONTEXT  ", f"bold {ink.MUTED}"), (phrases.context(position), ink.STRONG), " ", spark)
        limit = limits.compact_at or limits.window
        if limit is None:
            return [ink.spread(label, ("window unknown", ink.MUTED), width)]
        share = position.context / limit
        gauge = ink.bar(share, max(0, width - NOTE_WIDTH), ink.WARNING if share >= _NEARLY_FULL else ink.CALM)
        end = f"auto-compact at {words.tokens(limit)}" if limits.compact_at else f"window {words.tokens(limit)}"
        source = limits.source if limits.compact_at else f"auto-compact {limits.source}"
        lines = [ink.spread(label, (end, ink.MUTED), width)]
        if len(source) < NOTE_WIDTH:
            return [*lines, ink.spread(gauge, (source, ink.MUTED), width)]
        return [*lines, gauge, *ink.prose(f"from {source}" if limits.compact_at else source, width, ink.MUTED, most=2)]
