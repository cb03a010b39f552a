"""Collects the sizes that earlier sessions showed, from the project's own files and from a store for all projects."""

import bisect
import contextlib
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from advisor.claude.sessions import after_clear, project_transcripts
from advisor.claude.transcript.events import CallBilled
from advisor.claude.transcript.tail import Tail
from advisor.errors import AdvisorError
from advisor.pricing import priors
from advisor.pricing.estimates import Calibration
from advisor.pricing.price_table import PriceTable
from advisor.session import reader
from advisor.session.meter.meter_reading import MAYBE_SWITCHES, SWITCHES, LearnedSizes
from advisor.session.session import Session
from advisor.store import records

_MOST_STORED = 40
_MOST_LOGS = 5
_MOST_LOG_BYTES = 1 << 20
_MOST_SIBLINGS = 3
_MOST_SIBLING_BYTES = 8 << 20  # Reading this much of another transcript takes about a tenth of a second.


class _Store(Struct):
    lessons: list[Calibration]
    format: int = 1


def calibration_of(session: Session) -> Calibration | None:
    reading = session.meter.reading()
    if not reading.requests or session.last_activity is None:
        return None
    return Calibration(
        session=session.id,
        project=session.path.parent.name,
        ended=session.last_activity,
        learned=reading.learned,
        model=reading.model,
        ttl=reading.ttl,
        requests=reading.requests,
        restarts=reading.restarts,
        switched=reading.cache_break in (*SWITCHES, *MAYBE_SWITCHES),
    )


def remember(new: Iterable[Calibration]) -> None:
    """Adds calibrations to the store, which keeps only the newest ones. Raises OSError if the save fails."""
    known = {each.session: each for each in (*_stored(), *new)}
    records.LESSONS.save("all", _Store(_newest_first(known.values())[:_MOST_STORED]))


def _newest_first(calibrations: Iterable[Calibration]) -> list[Calibration]:
    return sorted(calibrations, key=lambda each: -each.ended)


def _stored() -> list[Calibration]:
    store = records.LESSONS.load("all", _Store)
    if store is None:
        return []
    return store.lessons


def gather(session: Session, now: float, price_table: PriceTable) -> tuple[Calibration, ...]:
    """One calibration for each other session that had ended by `now`, newest first."""
    found = [*_logged_compactions(session.path.parent), *_stored()]
    if session.meter.learner.learned.startup is None or session.began_with_clear:
        found += _previous_session(session, now, price_table)
    by_session = {each.session: each for each in found if each.session != session.id and each.ended <= now}
    return tuple(_newest_first(by_session.values()))


def _previous_session(session: Session, now: float, price_table: PriceTable) -> list[Calibration]:
    for name in _sibling_names(session, now):
        with contextlib.suppress(AdvisorError, OSError):
            found = _calibration_if_quick(session.path.with_name(name), now, price_table)
            if found:
                return [found]
    return []


def _sibling_names(session: Session, now: float) -> list[str]:
    """A few other transcripts of the project. Those last written just before the session began come first."""
    began = (session.started or now) + after_clear.SLACK_SECONDS
    try:
        listed = project_transcripts.listing(session.path.parent)
    except OSError:
        return []
    split = bisect.bisect(listed, began, key=lambda each: each[0])
    # One spare transcript is taken from each side, because the session's own file may be among them.
    wanted = _MOST_SIBLINGS + 1
    before = listed[max(0, split - wanted) : split]
    after = listed[split:][-wanted:]
    nearest = [*reversed(before), *reversed(after)]
    return [name for _, name in nearest if name != session.path.name][:_MOST_SIBLINGS]


def _calibration_if_quick(path: Path, now: float, price_table: PriceTable) -> Calibration | None:
    """Skips a large transcript that has no checkpoint near its end, because a hook may be waiting for the advice."""
    sibling = reader.Reader(path, price_table, now, "advice")
    sibling.open()
    sibling.resume()
    if sibling.size() - sibling.bytes_read > _MOST_SIBLING_BYTES:
        return None
    sibling.poll(_MOST_SIBLING_BYTES)
    if not sibling.caught_up:
        return None
    return calibration_of(sibling.session)


@lru_cache(maxsize=16)
def _session_folders(project: Path, _state: object) -> list[str]:
    """The names of a project's subfolders. `_state` is only a cache key, which changes when the project folder does."""
    with os.scandir(project) as entries:
        return [entry.name for entry in entries if entry.is_dir()]


def _logged_compactions(project: Path) -> list[Calibration]:
    """The summary sizes in the logs of the project's latest compactions."""
    calibrations = []
    for session_id in _latest_sessions_with_logs(project):
        with contextlib.suppress(OSError):
            found = _calibration_from_log(project, session_id)
            if found:
                calibrations.append(found)
    return calibrations


def _latest_sessions_with_logs(project: Path) -> list[str]:
    logs = []
    with contextlib.suppress(OSError):
        for session_id in _session_folders(project, project_transcripts.state_of(project)):
            with contextlib.suppress(OSError):
                changed_at = os.stat(os.path.join(project, session_id, reader.CALL_LOG)).st_mtime
                logs.append((changed_at, session_id))
    return [session_id for _, session_id in sorted(logs)[-_MOST_LOGS:]]


def _calibration_from_log(project: Path, session_id: str) -> Calibration | None:
    ratios = []
    last_compacted = 0.0
    for entry in Tail(project / session_id / reader.CALL_LOG, "aside").read(_MOST_LOG_BYTES):
        call = entry.event
        if not entry.at or not isinstance(call, CallBilled) or call.source != "compact":
            continue
        last_compacted = entry.at
        tokens = call.usage.tokens
        if tokens.output:
            ratios.append(tokens.output / priors.summary(tokens.context))
    if not ratios:
        return None
    learned = LearnedSizes(summary_ratios=tuple(ratios))
    return Calibration(session=session_id, project=project.name, ended=last_compacted, learned=learned)
