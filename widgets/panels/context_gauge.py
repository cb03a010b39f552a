"""The size of the context, against the auto-compact trigger."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import plots, styles
from advisor.widgets.panels.base import Panel
from advisor.widgets.panels.cache_gauge import NOTE_WIDTH

_NEARLY_FULL = 0.9
_TREND_WIDTH = 7


class ContextGauge(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        inputs, sizes = view.advice.inputs, self.frame.state.record.timeline.sizes
        limits = inputs.limits
        trend = plots.resampled(sizes, min(len(sizes), _TREND_WIDTH))
        spark = plots.bars(trend, max(sizes, default=0), 1, ["$primary 45%"] * len(trend))[0]
        label = styles.line(("CONTEXT  ", f"bold {styles.MUTED}"), (phrases.context(inputs), styles.STRONG), " ", spark)
        limit = limits.compact_at or limits.window
        if limit is None:
            return [styles.spread(label, ("window unknown", styles.MUTED), width)]
        share = inputs.context / limit
        gauge = styles.bar(share, max(0, width - NOTE_WIDTH), styles.WARNING if share >= _NEARLY_FULL else styles.CALM)
        end = f"auto-compact at {words.tokens(limit)}" if limits.compact_at else f"window {words.tokens(limit)}"
        source = limits.source if limits.compact_at else f"auto-compact {limits.source}"
        lines = [styles.spread(label, (end, styles.MUTED), width)]
        if len(source) < NOTE_WIDTH:
            return [*lines, styles.spread(gauge, (source, styles.MUTED), width)]
        return [
            *lines,
            gauge,
            *styles.prose(f"from {source}" if limits.compact_at else source, width, styles.MUTED, most=2),
        ]
