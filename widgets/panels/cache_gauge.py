"""Warm or cold, for how long, and what is at stake."""

from textual.content import Content

from advisor import words
from advisor.advice.view import View
from advisor.widgets import ink
from advisor.widgets.panels.base import Panel

NOTE_WIDTH = 18


class CacheGauge(Panel):
    ticks = True

    def draw(self, view: View, width: int) -> list[Content]:
        position, extra = view.advice.position, view.advice.cold_extra
        cache, style = position.cache, ink.cache_style(position.cache)
        word: str = "just compacted" if position.snapshot.rupture == "compacted" else cache.state
        if position.cache_is_empty:
            word = "empty"
        tier = f"  {words.tier(cache.ttl)} tier" if cache.ttl else ""
        label = ink.line(("CACHE    ", f"bold {ink.MUTED}"), (word.upper(), f"bold {style}"), (tier, ink.MUTED))
        if cache.expires_at is None:
            reason = (cache.reason or "").removeprefix("just compacted: ")
            return [ink.clipped(label, width), *ink.prose(reason, width, ink.MUTED, most=2)]
        left = min(cache.expires_at - self.frame.now, cache.ttl or 3600)
        clock = words.countdown(left) if cache.is_warm else f"for {words.span(-left) if -left >= 60 else '<1 min'}"
        stake = "" if extra is None else f"{'cold' if cache.is_warm else 'resume'} adds {words.usd(extra)}"
        share = left / (cache.ttl or 300) if cache.is_warm else 0
        note = ink.line((stake, ink.MUTED if cache.state == "warm" else style)).right(NOTE_WIDTH)
        return [
            ink.spread(label, (clock, f"bold {style}"), width),
            ink.line(ink.bar(share, max(0, width - NOTE_WIDTH), style), note),
        ]
