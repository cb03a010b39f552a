"""Joins the report's rows for the sessions that undos and handoffs split one conversation into."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from advisor.advice import conversation
from advisor.history.report import spend_totals
from advisor.history.report.session_totals import SessionSpend


class ConversationSpend(Struct, frozen=True):
    whole: SessionSpend  # It has the id and the title of the latest part.
    parts: list[SessionSpend]  # Oldest first.


class _Session(NamedTuple):
    id: str
    last_activity: float | None
    began_with_brief: bool


def dearest_first(sessions: Sequence[SessionSpend]) -> list[ConversationSpend]:
    known = [_Session(each.session, each.last_at, each.began_with_brief) for each in sessions]
    latest_of = conversation.latest_parts(known)
    groups: dict[str, list[SessionSpend]] = defaultdict(list)
    for each in sorted(sessions, key=lambda each: each.last_at or 0):
        groups[latest_of.get(each.session, each.session)].append(each)
    joined = [ConversationSpend(_whole(latest, parts), parts) for latest, parts in groups.items()]
    return sorted(joined, key=lambda each: -each.whole.spend.priced_usd)


def _whole(latest_id: str, parts: list[SessionSpend]) -> SessionSpend:
    # A session that an undo has just brought back has no bill of its own yet, and so no row.
    latest = next((part for part in parts if part.session == latest_id), parts[-1])
    usd_by_cause: dict[str, float] = defaultdict(float)
    for part in parts:
        for cause, usd in part.usd_by_cause.items():
            usd_by_cause[cause] += usd
    spend = spend_totals.total(part.spend for part in parts)
    return replace(latest, spend=spend, usd_by_cause=usd_by_cause, last_at=parts[-1].last_at)
