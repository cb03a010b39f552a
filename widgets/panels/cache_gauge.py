"""Warm or cold, for how long, and what is at stake."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

NOTE_WIDTH = 18


class CacheGauge(Panel):
    ticks = True

    def draw(self, view: View, width: int) -> list[Content]:
        inputs, extra = view.advice.inputs, view.advice.cold_extra
        cache, style = inputs.cache, styles.cache_style(inputs.cache)
        word: str = "just compacted" if inputs.reading.cache_break == "compacted" else cache.state
        if inputs.cache_is_empty:
            word = "empty"
        tier = f"  {words.tier(cache.ttl)} tier" if cache.ttl else ""
        label = styles.line(
            ("CACHE    ", f"bold {styles.MUTED}"), (word.upper(), f"bold {style}"), (tier, styles.MUTED)
        )
        if cache.expires_at is None:
            reason = (cache.reason or "").removeprefix("just compacted: ")
            return [styles.clipped(label, width), *styles.prose(reason, width, styles.MUTED, most=2)]
        left = min(cache.expires_at - self.frame.now, cache.ttl or 3600)
        clock = words.countdown(left) if cache.is_warm else f"for {words.span(-left) if -left >= 60 else '<1 min'}"
        stake = "" if extra is None else f"{'cold' if cache.is_warm else 'resume'} adds {words.usd(extra)}"
        share = left / (cache.ttl or 300) if cache.is_warm else 0
        note = styles.line((stake, styles.MUTED if cache.state == "warm" else style)).right(NOTE_WIDTH)
        return [
            styles.spread(label, (clock, f"bold {style}"), width),
            styles.line(styles.bar(share, max(0, width - NOTE_WIDTH), style), note),
        ]
