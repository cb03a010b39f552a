"""What earlier sessions teach: the project's own files, and a small store of figures from all projects."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage
from advisor.baseline import priors
from advisor.baseline.table import PriceTable
from advisor.client import folders, succession
from advisor.errors import AdvisorError
from advisor.pricing.estimates import Lesson
from advisor.session import reader
from advisor.session.session import Session
from advisor.session.snapshot import Learned
from advisor.transcript.events import CallBilled
from advisor.transcript.tail import Tail

_KEPT = 40
_LOGS = 5
_SIBLINGS = 3


class _Store(Struct):
    lessons: list[Lesson]
    format: int = 1


def _file() -> Path:
    return locations.state_file("lessons", "all")


def lesson_of(session: Session) -> Lesson | None:
    snapshot = session.snapshot()
    if not snapshot.watched or session.last_activity is None:
        return None
    return Lesson(
        session=session.id,
        project=session.path.parent.name,
        ended=session.last_activity,
        learned=snapshot.learned,
        model=snapshot.model,
        ttl=snapshot.ttl,
        requests=snapshot.watched,
        restarts=snapshot.restarts,
        switched=snapshot.rupture in ("model", "effort", "unclear"),
    )


def remember(new: Iterable[Lesson]) -> None:
    """Raises OSError."""
    known = {lesson.session: lesson for lesson in (*_stored(), *new)}
    storage.save(_file(), _Store(sorted(known.values(), key=lambda lesson: -lesson.ended)[:_KEPT]))


def _stored() -> list[Lesson]:
    store = storage.load(_file(), _Store)
    return store.lessons if store else []


def gather(session: Session, now: float, prices: PriceTable) -> tuple[Lesson, ...]:
    """Newest first, one a session, and none from after `now`."""
    found = [*_logged_compactions(session.path.parent), *_stored()]
    if session.meter.learner.learned.startup is None or (session.began_with_clear and not session.partial):
        found += _previous_session(session, now, prices)
    by_session = {lesson.session: lesson for lesson in found if lesson.session != session.id and lesson.ended <= now}
    return tuple(sorted(by_session.values(), key=lambda lesson: -lesson.ended))


def _previous_session(session: Session, now: float, prices: PriceTable) -> list[Lesson]:
    began = (session.started or now) + succession.SLACK_SECONDS
    siblings = [(written, path) for written, path in folders.transcripts(session.path.parent) if path != session.path]
    for _, path in sorted(siblings, key=lambda each: each[0] > began)[:_SIBLINGS]:
        with contextlib.suppress(AdvisorError):
            if lesson := lesson_of(reader.read(path, prices, until=now, whole=False).session):
                return [lesson]
    return []


def _logged_compactions(project: Path) -> list[Lesson]:
    logs, lessons = [], []
    with contextlib.suppress(OSError), os.scandir(project) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.is_dir():
                    logs.append((os.stat(os.path.join(entry, reader.CALL_LOG)).st_mtime, entry.name))
    for _, name in sorted(logs)[-_LOGS:]:
        with contextlib.suppress(OSError):
            calls = [(e.at, e.event) for e in Tail(project / name / reader.CALL_LOG, "spend").read(1 << 20) if e.at]
            billed = [(at, call.usage.tokens) for at, call in calls if isinstance(call, CallBilled) and call.compaction]
            ratios = tuple(tokens.output / priors.summary(tokens.context) for _, tokens in billed if tokens.output)
            if ratios:
                lessons.append(Lesson(name, project.name, billed[-1][0], Learned(summary_ratios=ratios)))
    return lessons
