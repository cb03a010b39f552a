"""An undo and a handoff each give a conversation a new session. This makes those sessions read as one."""

import contextlib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from advisor.advice.advice import Advice, SessionInfo
from advisor.advice.engine import began_with_brief
from advisor.claude.sessions import continuations, project_transcripts
from advisor.errors import AdvisorError
from advisor.pricing.price_table import PriceTable
from advisor.session import reader
from advisor.usage import sum_if_known


class Resumable(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def last_activity(self) -> float | None: ...
    @property
    def began_with_brief(self) -> bool: ...


class _Part(NamedTuple):
    path: Path
    spent_usd: float | None
    began_with_brief: bool


def with_earlier_spend(advice: Advice, price_table: PriceTable) -> Advice:
    """Adds what the conversation cost in the sessions that led to this one, as far as their transcripts remain."""
    session = advice.session
    set_aside = continuations.replaced()
    seen = {session.id}
    waiting = _led_to(session.id, session.began_with_brief, set_aside)
    parts = []
    while waiting:
        session_id = waiting.pop()
        part = None if session_id in seen else _read(session_id, session, price_table)
        seen.add(session_id)
        if part:
            parts.append(part)
            waiting += _led_to(session_id, part.began_with_brief, set_aside)
    if not parts:
        return advice
    earlier_usd = sum_if_known([part.spent_usd for part in parts])
    paths = tuple(part.path for part in reversed(parts))
    return replace(advice, spend=replace(advice.spend, earlier_usd=earlier_usd, earlier_paths=paths))


def latest_parts(sessions: Iterable[Resumable]) -> dict[str, str]:
    """For each session whose conversation went on in another, the id of the last session that it went on in."""
    went_on_in = continuations.replaced()
    set_aside = set(went_on_in)
    for session in sorted(sessions, key=lambda each: each.last_activity or 0):
        source = continuations.cleared_from(session.id) if session.began_with_brief else None
        # A handoff that was undone leads back to its source, and not on from it.
        if source and session.id not in set_aside and source not in set_aside:
            went_on_in[source] = session.id

    latest = {}
    for first in went_on_in:
        chain = [first]
        while chain[-1] in went_on_in and went_on_in[chain[-1]] not in chain:
            chain.append(went_on_in[chain[-1]])
        latest[first] = chain[-1]
    return latest


def _led_to(session_id: str, has_brief: bool, set_aside: dict[str, str]) -> list[str]:
    earlier = [undone for undone, restored in set_aside.items() if restored == session_id]
    source = continuations.cleared_from(session_id) if has_brief else None
    if source:
        earlier.append(source)
    return earlier


def _read(session_id: str, beside: SessionInfo, price_table: PriceTable) -> _Part | None:
    path = project_transcripts.transcript_of(beside.root, session_id, beside.home)
    with contextlib.suppress(AdvisorError, OSError):
        if path:
            return _read_once(path, path.stat().st_size, price_table)
    return None


@lru_cache(maxsize=64)
def _read_once(path: Path, size: int, price_table: PriceTable) -> _Part:
    """The size is an argument so that a transcript which has grown is read again."""
    read = reader.read(path, price_table)
    return _Part(path, read.totals.spent_usd, began_with_brief(read.session))
