"""Warm or cold, for how long, and what is at stake."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.reactive import var
from textual.widgets import Digits

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.usage import FIVE_MINUTES
from advisor.widgets.panels.base import MUTED, STRONG, Gauge, Panel, Words

_STATES = ("warm", "expiring", "cold", "fresh", "unknown")


class Countdown(Panel):
    now: var[float] = var(0.0, init=False)

    def compose(self) -> ComposeResult:
        self._digits, self._gauge = Digits(), Gauge()
        self._label, self._stake, self._remark = Words(), Words(classes="muted"), Words(classes="muted")
        yield HorizontalGroup(self._digits, VerticalGroup(self._label, self._stake, self._gauge))
        yield self._remark

    def watch_now(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        inputs, cache, extra = advice.inputs, advice.inputs.cache, advice.prices.cold_extra
        is_fresh = inputs.cache_is_empty or inputs.reading.cache_break == "compacted"
        state = "fresh" if is_fresh else cache.state
        self.update_classes({f"-{each}": each == state for each in _STATES})
        ttl = cache.ttl or FIVE_MINUTES
        left = min(ttl, (cache.expires_at or 0) - self.now) if cache.is_warm else 0
        digits = words.countdown(left) if cache.is_warm else "-:--"
        if digits != self._digits.value:
            self._digits.update(digits)
        self._gauge.set_share(left / ttl)
        if cache.is_warm:
            self._label.say(("left", MUTED), (" · cache ", MUTED), (state.upper(), STRONG))
            self._stake.say(
                f"it lasts {words.lifetime(cache.ttl)}" if extra is None else f"going cold adds {words.usd(extra)}"
            )
            self._remark.say(f"Warm by the clock, but {cache.doubt}." if cache.doubt else "")
        elif cache.lost_history:
            cold_for = self.now - (cache.expires_at or self.now)
            since = f" for {words.span(cold_for)}" if cold_for >= 60 else ""
            self._label.say(("cache ", MUTED), ("COLD", STRONG), (since, MUTED))
            self._stake.say("" if extra is None else f"resuming costs {words.usd(advice.prices[CONTINUE].usd)}")
            share = phrases.plan_share(advice, CONTINUE)
            reasons = ["" if cache.expires_at else words.sentence(cache.reason), share and f"This resume: {share}."]
            self._remark.say(" ".join(filter(None, reasons)))
        else:
            word = "JUST COMPACTED" if inputs.reading.cache_break == "compacted" else "EMPTY" if is_fresh else "UNKNOWN"
            self._label.say(("cache ", MUTED), (word, STRONG))
            self._stake.say("nothing to lose yet" if is_fresh else "")
            self._remark.say("" if is_fresh else words.sentence(cache.reason))
