"""Which session this is, what it has cost, and how much of the plan is used."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from advisor import words
from advisor.advice.advice import Advice
from advisor.baseline.price_table import display_name
from advisor.widgets.panels.base import MUTED, STRONG, Panel, Words


class SessionHeader(Panel):
    def compose(self) -> ComposeResult:
        self._name_words, self._spent, self._where, self._limit = (Words(classes=each) for each in ("rest", "end") * 2)
        yield HorizontalGroup(self._name_words, self._spent)
        yield HorizontalGroup(self._where, self._limit)

    def show(self, advice: Advice) -> None:
        session, spent, plan = advice.session, advice.spend.measured_usd, advice.plan_use
        self._name_words.say((session.name, STRONG))
        where = (words.clip(session.branch, 24), display_name(advice.inputs.reading.model))
        self._where.say((" · ".join(filter(None, where)), MUTED))
        if spent is None:
            self._spent.say(("spend unknown", MUTED))
        else:
            self._spent.say((words.usd(spent), STRONG), (" spent", MUTED))
        if plan is None:
            self._limit.say(("at API prices", MUTED))
        else:
            resets = f", resets {words.clock(plan.resets_at)}" if plan.resets_at else ""
            is_near = any(alarm.command is None for alarm in advice.alarms)
            self._limit.say((f"5h {plan.used_percent:.0f}%{resets}", "$text-warning" if is_near else MUTED))
