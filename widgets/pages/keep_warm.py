"""The dialog that asks how long to keep the cache warm, and shows the whole price as the user types."""

import math

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup, VerticalGroup, VerticalScroll
from textual.widgets import Input

from advisor import words
from advisor.advice.advice import Advice
from advisor.keep_warm import ping_policy
from advisor.keep_warm.ping_costs import Cover
from advisor.keep_warm.ping_policy import KeepWarmChoice, Quote
from advisor.keep_warm.stored_run import KeepWarmStatus
from advisor.widgets.pages.base import close
from advisor.widgets.pages.dialogs import Dialog
from advisor.widgets.panels.base import Words
from advisor.widgets.panels.recommendation import KeyButton

_ROOM_FOR_FULL_LABELS = 40


class KeepWarmDialog(Dialog[KeepWarmChoice]):
    BINDINGS = [
        Binding("escape", "cancel", "Cancel"),
        Binding("plus", "raise_cap", "Raise the cap", priority=True),
    ]

    def __init__(self, advice: Advice, offer: KeepWarmStatus, now: float) -> None:
        super().__init__()
        self._advice = advice
        self._offer = offer
        self._now = now
        self._usual = ping_policy.usual_minutes(advice)

    def compose(self) -> ComposeResult:
        back_at = self._advice.inputs.choices.away_until
        minutes = self._usual[1]
        if back_at:
            minutes = math.ceil((back_at - self._now) / 60)
        self._minutes = Input(str(minutes), restrict="[0-9]*", max_length=4, compact=True)
        self._price = Words(classes="paragraph")
        self._accept = KeyButton("enter", "", "accept", primary=True)
        self._refuse = KeyButton("esc", "No", "cancel")
        self._raise_cap = KeyButton("+", "", "raise_cap")
        with VerticalScroll(classes="dialog"):
            yield Words("Keep the cache warm for how many minutes?", classes="title")
            yield self._minutes
            yield HorizontalGroup(*(KeyButton("", str(each), f"fill({each})") for each in self._usual))
            yield self._price
            yield Words("It goes on with this app closed, and ends with your next prompt.", classes="muted")
            with VerticalGroup(classes="answers"):
                yield HorizontalGroup(self._accept, self._refuse)
                yield self._raise_cap

    def on_input_changed(self) -> None:
        quote = self._quote()
        self._price.say(self._explanation(quote))
        self._accept.display = quote.within_cap.pings > 0
        self._accept.relabel(_label(quote.within_cap))
        if self.app.size.width < _ROOM_FOR_FULL_LABELS:
            self._accept.relabel(words.clock(quote.within_cap.until))
        self._raise_cap.display = quote.within_daily_cap.pings > quote.within_cap.pings
        self._raise_cap.relabel(f"Raise the cap: {_label(quote.within_daily_cap).lower()}")

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_fill(self, minutes: int) -> None:
        self._minutes.value = str(minutes)

    def action_accept(self) -> None:
        quote = self._quote()
        if quote.within_cap.pings:
            close(self, quote.choices[0])

    def action_raise_cap(self) -> None:
        quote = self._quote()
        if quote.within_daily_cap.pings > quote.within_cap.pings:
            close(self, quote.choices[-1])

    def action_cancel(self) -> None:
        close(self)

    def _wanted_until(self) -> float:
        return self._now + 60 * int(self._minutes.value or 0)

    def _quote(self) -> Quote:
        return ping_policy.quote(self._offer, self._advice, self._wanted_until())

    def _explanation(self, quote: Quote) -> str:
        asked = quote.asked
        if not asked.pings:
            return f"It is warm until {words.clock(asked.until)} anyway."
        offer = self._offer
        sentences = [
            f"That takes {words.count(asked.pings, 'ping')}, for up to {words.usd(asked.most_usd)} in all.",
            f"Going cold would add {words.usd(offer.run.cold_extra_usd)}.",
        ]
        if asked.most_usd > offer.run.cold_extra_usd:
            sentences.append("So letting it go is cheaper.")
        left_today = words.usd(max(0, offer.left_today_usd))
        sentences.append(f"The cap is {words.usd(quote.cap_usd)} for this pause, and {left_today} is left today.")
        if offer.run.may_compact:
            sentences.append("At the end it may compact, within those caps.")
        return " ".join(sentences)


def _label(cover: Cover) -> str:
    return f"Until {words.clock(cover.until)}, {words.usd(cover.most_usd)}"
