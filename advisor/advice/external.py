"""Reads, for the pure engine, what lies outside the transcript."""

import contextlib
from pathlib import Path

from advisor.advice import calibrations
from advisor.client import bridge, folders, plan_log, registry, settings
from advisor.config import Setup
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import ExternalFacts
from advisor.session.session import Session

_IDLE_COMPACTION_SINCE = (2, 1, 290)
_REGISTERS_SINCE = (2, 1, 200)


def gather(session: Session, now: float, setup: Setup, known: tuple[Calibration, ...] | None = None) -> ExternalFacts:
    """`known` spares the search for calibrations, which is the slow part."""
    root, figures = setup.root, bridge.load(session.id)
    if figures and figures.at > now + 1:
        figures = None
    has_exited, started = _client(root, session, now)
    return ExternalFacts(
        settings=settings.load(root, session.home, figures.variables if figures else settings.own_variables()),
        figures=figures,
        calibrations=calibrations.gather(session, now, setup.prices) if known is None else known,
        project=session.path.parent.name,
        memory_files=_memory_files(root, session.home),
        idles=session.place.release >= _IDLE_COMPACTION_SINCE and session.place.entrypoint in ("", "cli"),
        client_has_exited=has_exited,
        client_started=started,
        plan_readings=plan_log.load(now) if figures and figures.limits else (),
    )


def _client(root: Path, session: Session, now: float) -> tuple[bool, float]:
    """Whether the session's client is known to have exited, and when the one that runs it now started."""
    live = registry.running(root)
    if own := next((client for client in live if client.session_id == session.id), None):
        return False, own.started_at if own.started_at and own.started_at <= now else 0
    # Some clients keep the old id after /clear, so one that runs in this folder may be ours.
    is_unlisted = not any(folders.same_project(client.cwd, session.home) for client in live)
    would_be_listed = session.place.release >= _REGISTERS_SINCE and (root / "sessions").is_dir()
    return bool(session.exit) or (is_unlisted and would_be_listed) or registry.has_exited(root, session.id), 0


def watched_files(root: Path, session: Session) -> list[Path]:
    """A change to any of these changes what `gather` returns."""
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
