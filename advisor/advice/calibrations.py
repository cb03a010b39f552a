"""What earlier sessions teach: the project's own files, and a small store of figures from all projects."""

import bisect
import contextlib
import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable
from advisor.client import after_clear, folders
from advisor.errors import AdvisorError
from advisor.pricing.estimates import Calibration
from advisor.session import reader
from advisor.session.meter_reading import SWITCHES, LearnedSizes
from advisor.session.session import Session
from advisor.transcript.events import CallBilled
from advisor.transcript.tail import Tail

_KEPT = 40
_LOGS = 5
_SIBLINGS = 3
_MOST_SIBLING_BYTES = 8 << 20  # about a tenth of a second


class _Store(Struct):
    lessons: list[Calibration]
    format: int = 1


def _file() -> Path:
    return locations.state_file("lessons", "all")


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
        switched=reading.cache_break in (*SWITCHES, "unclear"),
    )


def remember(new: Iterable[Calibration]) -> None:
    """Raises OSError."""
    known = {each.session: each for each in (*_stored(), *new)}
    storage.save(_file(), _Store(sorted(known.values(), key=lambda each: -each.ended)[:_KEPT]))


def _stored() -> list[Calibration]:
    store = storage.load(_file(), _Store)
    return store.lessons if store else []


def gather(session: Session, now: float, price_table: PriceTable) -> tuple[Calibration, ...]:
    """Newest first, one a session, and none from after `now`."""
    found = [*_logged_compactions(session.path.parent), *_stored()]
    if session.meter.learner.learned.startup is None or session.began_with_clear:
        found += _previous_session(session, now, price_table)
    by_session = {each.session: each for each in found if each.session != session.id and each.ended <= now}
    return tuple(sorted(by_session.values(), key=lambda each: -each.ended))


def _previous_session(session: Session, now: float, price_table: PriceTable) -> list[Calibration]:
    began = (session.started or now) + after_clear.SLACK_SECONDS
    try:
        listed = folders.listing(session.path.parent)
    except OSError:
        return []
    at = bisect.bisect(listed, began, key=lambda each: each[0])
    nearest = [*reversed(listed[max(0, at - _SIBLINGS - 1) : at]), *reversed(listed[at:][-_SIBLINGS - 1 :])]
    for name in [name for _, name in nearest if name != session.path.name][:_SIBLINGS]:
        with contextlib.suppress(AdvisorError, OSError):
            if found := _calibration_if_quick(session.path.with_name(name), now, price_table):
                return [found]
    return []


def _calibration_if_quick(path: Path, now: float, price_table: PriceTable) -> Calibration | None:
    """A hook may be waiting, so a large session that has no checkpoint near its end teaches nothing."""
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
    """`_state` spares us the listing of a large folder for each of its live sessions."""
    with os.scandir(project) as entries:
        return [entry.name for entry in entries if entry.is_dir()]


def _logged_compactions(project: Path) -> list[Calibration]:
    logs, calibrations = [], []
    with contextlib.suppress(OSError):
        for name in _session_folders(project, folders.state_of(project)):
            with contextlib.suppress(OSError):
                logs.append((os.stat(os.path.join(project, name, reader.CALL_LOG)).st_mtime, name))
    for _, name in sorted(logs)[-_LOGS:]:
        with contextlib.suppress(OSError):
            calls = [(e.at, e.event) for e in Tail(project / name / reader.CALL_LOG, "spend").read(1 << 20) if e.at]
            billed = [
                (at, call.usage.tokens)
                for at, call in calls
                if isinstance(call, CallBilled) and call.source == "compact"
            ]
            ratios = tuple(tokens.output / priors.summary(tokens.context) for _, tokens in billed if tokens.output)
            if ratios:
                calibrations.append(Calibration(name, project.name, billed[-1][0], LearnedSizes(summary_ratios=ratios)))
    return calibrations
