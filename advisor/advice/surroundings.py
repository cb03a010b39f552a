"""Reads, for the pure engine, what lies outside the transcript."""

import contextlib
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage
from advisor.advice import lessons
from advisor.baseline.table import PriceTable
from advisor.client import bridge, folders, settings
from advisor.pricing.estimates import Lesson
from advisor.pricing.position import Surroundings
from advisor.session.session import Session

_IDLE_COMPACTION_SINCE = (2, 1, 290)


class _Dismissed(Struct):
    rules: frozenset[str]
    format: int = 1


def root_for(session: Session) -> Path:
    return folders.root_of(session.path, locations.claude_root())


def gather(session: Session, now: float, prices: PriceTable, known: tuple[Lesson, ...] | None = None) -> Surroundings:
    """`known` spares the search for lessons, which is the slow part."""
    root, figures = root_for(session), bridge.load(session.id)
    if figures and figures.at > now + 1:
        figures = None
    return Surroundings(
        settings=settings.load(root, session.home, figures.variables if figures else settings.own_variables()),
        figures=figures,
        lessons=lessons.gather(session, now, prices) if known is None else known,
        project=session.path.parent.name,
        memory_files=_memory_files(root, session.home),
        idles=session.place.release >= _IDLE_COMPACTION_SINCE and session.place.entrypoint in ("", "cli"),
    )


def watched_files(session: Session) -> list[Path]:
    """A change to any of these changes what `gather` returns."""
    root = root_for(session)
    return [
        bridge.file_for(session.id),
        *settings.files(root, session.home).values(),
        *_memory_paths(root, session.home),
    ]


def _memory_paths(root: Path, home: str) -> list[Path]:
    in_project = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") if home else ()
    return [*(Path(home, name) for name in in_project), root / "CLAUDE.md"]


def _memory_files(root: Path, home: str) -> tuple[tuple[str, float], ...]:
    found = []
    for path in _memory_paths(root, home):
        with contextlib.suppress(OSError):
            found.append((str(path), path.stat().st_mtime))
    return tuple(found)


def dismissed(session_id: str) -> frozenset[str]:
    record = storage.load(locations.state_file("dismissed", session_id), _Dismissed)
    return record.rules if record else frozenset()


def save_dismissed(session_id: str, rules: frozenset[str]) -> None:
    storage.save(locations.state_file("dismissed", session_id), _Dismissed(rules))
