"""The page that shows what the advisor saved or lost this week, move by move and across sessions."""

import threading
import time
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message

from advisor import words
from advisor.config import Setup
from advisor.errors import describe
from advisor.history.account import account
from advisor.history.account.account_entries import Account, AccountEntry, saved_or_lost
from advisor.live import session_survey
from advisor.widgets.pages.base import Sheet, SidePage
from advisor.widgets.panels.base import MUTED, STRONG, Words

_DAYS = 7
_METHOD = (
    "Each move, ping and stopped compaction is set against the requests that really followed it. "
    "What was paid is measured. What was avoided is an estimate."
)


@dataclass
class Counted(Message):
    week: Account
    names: dict[str, str]  # The sessions' names, by id.


@dataclass
class CountFailed(Message):
    reason: str


class SavingsPage(SidePage):
    def body(self) -> ComposeResult:
        self._summary = Words(f"Counting the last {_DAYS} days…")
        self._entries = Words()
        yield Sheet(self._summary, self._entries, Words(_METHOD, classes="muted"))

    def on_mount(self) -> None:
        if self.state.setup:
            # A daemon thread lets the app quit while a long transcript is still being read.
            threading.Thread(target=self._count, args=(self.state.setup, self.now), name="account", daemon=True).start()

    def _count(self, setup: Setup, now: float) -> None:
        try:
            week = account.since(setup, now - _DAYS * 86_400, now)
            names = session_survey.names_of({entry.session for entry in week.entries}, setup)
        except Exception as error:  # An uncaught error would leave the page counting for ever.
            self.post_message(CountFailed(describe(error)))
        else:
            self.post_message(Counted(week, names))

    def on_count_failed(self, message: CountFailed) -> None:
        self._summary.say((f"The last {_DAYS} days cannot be counted. {words.problem(message.reason)}", "$text-error"))

    def on_counted(self, message: Counted) -> None:
        week = message.week
        figures = ""
        if week.entries:
            effect = "avoided" if week.avoided_usd >= 0 else "added"
            figures = f"\n{effect} ~{words.usd(abs(week.avoided_usd))} · paid {words.usd(week.paid_usd)}"
        if week.unknown:
            figures += f"\nThe effect of {week.unknown} is unknown."
        self._summary.say(f"In the last {_DAYS} days, the advisor\n", (week.verdict, _style(week.net_usd)), figures)
        entries = [_entry(each, message.names[each.session]) for each in week.entries]
        self._entries.say(Content("\n\n").join(entries))


def _style(net_usd: float | None) -> str:
    if not net_usd:
        return STRONG
    return "bold $text-success" if net_usd > 0 else "bold $text-error"


def _entry(entry: AccountEntry, session_name: str) -> Content:
    net_usd = entry.net_usd
    result = "effect unknown"
    if net_usd == 0:
        result = words.usd(0)
    elif net_usd is not None:
        result = saved_or_lost(net_usd)
    if net_usd and not entry.is_settled:
        result += " so far"
    paid = f", paid {words.usd(entry.paid_usd)}" if entry.paid_usd else ""
    when = time.strftime("%a %H:%M", time.localtime(entry.at))
    return Content.assemble(
        (f"{entry.name}: ", STRONG),
        (result, _style(net_usd)),
        paid,
        (f"\n{when} · {words.clip(session_name, 29)}\n{words.sentence(entry.note)}", MUTED),
    )


PAGE = SavingsPage
