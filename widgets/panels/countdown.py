"""The panel that shows whether the cache is warm, how long it has left, and what going cold costs."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup, VerticalGroup
from textual.reactive import var
from textual.widgets import Digits

from advisor import words
from advisor.advice import plan_phrases
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.usage import FIVE_MINUTES, ONE_HOUR
from advisor.widgets.panels.base import MUTED, STRONG, Gauge, Panel, Words

_STATES = ("warm", "expiring", "cold", "fresh", "unknown")


class Countdown(Panel):
    now: var[float] = var(0.0, init=False)

    def compose(self) -> ComposeResult:
        self._digits = Digits()
        self._gauge = Gauge()
        self._label = Words()
        self._stake = Words(classes="muted")
        self._remark = Words(classes="muted")
        yield HorizontalGroup(self._digits, VerticalGroup(self._label, self._stake, self._gauge))
        yield self._remark

    def watch_now(self) -> None:
        self.watch_state()

    def show(self, advice: Advice) -> None:
        inputs = advice.inputs
        cache = inputs.cache
        just_compacted = inputs.reading.cache_break == "compacted"
        state: str = cache.state
        if just_compacted or inputs.cache_is_empty:
            state = "fresh"
        elif advice.kept_warm_until:
            state = "warm"
        self.update_classes({f"-{name}": name == state for name in _STATES})

        self._show_time_left(advice)
        if advice.kept_warm_until:
            self._label.say(("left · cache ", MUTED), ("KEPT WARM", STRONG))
            self._stake.say(f"by pings until {words.clock(advice.kept_warm_until)}")
            self._remark.say("")
        elif cache.is_warm:
            self._show_warm(advice, state)
        elif cache.lost_history:
            self._show_cold(advice)
        elif just_compacted and self.state.past.latest_reset == "trim":
            self._show_without_clock("JUST TRIMMED", stake="nothing to lose yet")
        elif just_compacted:
            self._show_without_clock("JUST COMPACTED", stake="nothing to lose yet")
        elif inputs.cache_is_empty:
            self._show_without_clock("EMPTY", stake="nothing to lose yet")
        else:
            self._show_without_clock("UNKNOWN", remark=words.sentence(cache.reason))

    def _show_time_left(self, advice: Advice) -> None:
        cache = advice.inputs.cache
        digits = "-:--"
        share = 0.0
        if advice.kept_warm_until:
            left = advice.kept_warm_until - self.now
            digits = words.countdown(left)
            if left > ONE_HOUR:
                digits = words.countdown(left / 60).replace(":", "h")
            share = 1.0
        elif cache.is_warm:
            ttl = cache.ttl or FIVE_MINUTES
            seconds_left = min(ttl, (cache.expires_at or 0) - self.now)
            digits = words.countdown(seconds_left)
            share = seconds_left / ttl
        if digits != self._digits.value:
            self._digits.update(digits)
        self._gauge.set_share(share)

    def _show_warm(self, advice: Advice, state: str) -> None:
        cache = advice.inputs.cache
        self._label.say(("left", MUTED), (" · cache ", MUTED), (state.upper(), STRONG))
        if advice.prices.cold_extra is None:
            self._stake.say(f"it lasts {words.lifetime(cache.ttl)}")
        else:
            self._stake.say(f"going cold adds {words.usd(advice.prices.cold_extra)}")
        remark = ""
        if cache.doubt:
            remark = f"Warm by the clock, but {cache.doubt}."
        self._remark.say(remark)

    def _show_cold(self, advice: Advice) -> None:
        cache = advice.inputs.cache
        seconds_cold = self.now - (cache.expires_at or self.now)
        duration = ""
        if seconds_cold >= 60:
            duration = f" for {words.span(seconds_cold)}"
        self._label.say(("cache ", MUTED), ("COLD", STRONG), (duration, MUTED))

        stake = ""
        if self.state.trims_first:
            stake = f"trimmed, it costs {words.usd(advice.prices[TRIM].usd)}"
        elif advice.prices.cold_extra is not None:
            stake = f"resuming costs {words.usd(advice.prices[CONTINUE].usd)}"
        self._stake.say(stake)

        remarks = []
        if not cache.expires_at and cache.reason:
            remarks.append(words.sentence(cache.reason))
        plan_share = plan_phrases.share(advice, TRIM if self.state.trims_first else CONTINUE)
        if plan_share:
            remarks.append(f"This resume: {plan_share}.")
        self._remark.say(" ".join(remarks))

    def _show_without_clock(self, label: str, stake: str = "", remark: str = "") -> None:
        self._label.say(("cache ", MUTED), (label, STRONG))
        self._stake.say(stake)
        self._remark.say(remark)
