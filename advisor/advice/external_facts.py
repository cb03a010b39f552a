"""Reads, for the pure engine, what lies outside the transcript."""

import contextlib
from pathlib import Path

from advisor import words
from advisor.advice import activity, calibrations
from advisor.client import client_figures, find_session, folders, plan_limit_log, running_sessions, settings
from advisor.client.running_sessions import RunningSession
from advisor.config import Setup
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import ExternalFacts
from advisor.session.session import Session

_IDLE_COMPACTION_SINCE = (2, 1, 290)
_REGISTERS_SINCE = (2, 1, 200)
# `now` is taken before the transcript is read, so the registry may be this many seconds newer.
_READING_SECONDS = 30


def gather(session: Session, now: float, setup: Setup, known: tuple[Calibration, ...] | None = None) -> ExternalFacts:
    """`known` spares the search for calibrations, which is the slow part."""
    root, figures = setup.root, client_figures.load(session.id)
    if figures and figures.at > now + 1:
        figures = None
    live = running_sessions.running(root)
    has_exited, started = _client(root, session, now, live)
    client = _client_to_report(root, session, now, live)
    waiting_for = None
    if client and client.status == "waiting" and client.waiting_for:
        waiting_for = words.one_line(client.waiting_for, 60)
    return ExternalFacts(
        settings=settings.load(root, session.home, figures.variables if figures else settings.own_variables()),
        figures=figures,
        calibrations=calibrations.gather(session, now, setup.price_table) if known is None else known,
        project=session.path.parent.name,
        memory_files=_memory_files(root, session.home),
        idles=session.place.release >= _IDLE_COMPACTION_SINCE and session.place.entrypoint in ("", "cli"),
        client_has_exited=has_exited,
        client_started=started,
        client_status=client.status if client else None,
        waiting_for=waiting_for,
        plan_readings=plan_limit_log.load(now) if figures and figures.limits else (),
    )


def _client_to_report(root: Path, session: Session, now: float, live: list[RunningSession]) -> RunningSession | None:
    """The client whose status describes the session. Of two terminals, it is the one with more going on."""
    clients = [client for client in live if client.session_id == session.id]
    if not clients and session.began_with_clear:
        # Some clients keep the old id in the registry after /clear.
        nearby = [client for client in live if folders.same_project(client.cwd, session.home)]
        clients = [client for client in nearby if find_session.of_client(root, client, live) == session.path]

    # A status says nothing about a time before it was written, such as one given with --now.
    clients = [client for client in clients if (client.updated_at or 0) <= now + _READING_SECONDS]

    def rank(client: RunningSession) -> tuple[bool, bool, bool]:
        is_waiting = client.status == "waiting"
        return is_waiting and client.waiting_for != activity.MENU, bool(client.busy), is_waiting

    return max(clients, key=rank, default=None)


def _client(root: Path, session: Session, now: float, live: list[RunningSession]) -> tuple[bool, float]:
    """Whether the session's client is known to have exited, and when the one that runs it now started."""
    if own := next((client for client in live if client.session_id == session.id), None):
        return False, own.started_at if own.started_at and own.started_at <= now else 0
    # Some clients keep the old id after /clear, so one that runs in this folder may be ours.
    is_unlisted = not any(folders.same_project(client.cwd, session.home) for client in live)
    would_be_listed = session.place.release >= _REGISTERS_SINCE and (root / "sessions").is_dir()
    return bool(session.exit) or (is_unlisted and would_be_listed) or running_sessions.has_exited(root, session.id), 0


def watched_files(root: Path, session: Session) -> list[Path]:
    """A change to any of these changes what `gather` returns."""
    return [
        client_figures.file_for(session.id),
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
