"""Reads what the advice needs from outside the transcript: settings, running clients and earlier sessions."""

import contextlib
from pathlib import Path

from advisor import words
from advisor.advice import activity, calibrations
from advisor.claude import client_figures, plan_limit_log, plugin_heartbeat, settings
from advisor.claude.sessions import find_session, project_transcripts, running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.config import Setup
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import ExternalFacts
from advisor.session.session import Session

_IDLE_COMPACTION_SINCE = (2, 1, 290)
_REGISTERS_SINCE = (2, 1, 200)
# `now` is taken before the transcript is read, so the registry may be this many seconds newer.
_READING_SECONDS = 30


def gather(session: Session, now: float, setup: Setup, known: tuple[Calibration, ...] | None = None) -> ExternalFacts:
    """Reads the external facts. Passing `known` calibrations skips the search for them, which is the slow part."""
    root = setup.root
    figures = client_figures.load(session.id)
    if figures and figures.at > now + 1:
        figures = None
    variables = figures.variables if figures else settings.own_variables()
    if known is None:
        known = calibrations.gather(session, now, setup.price_table)

    live = running_sessions.running(root)
    client = _client_to_report(root, session, now, live)
    waiting_for = None
    if client and client.status == "waiting" and client.waiting_for:
        waiting_for = words.one_line(client.waiting_for, 60)
    return ExternalFacts(
        settings=settings.load(root, session.home, variables),
        figures=figures,
        calibrations=known,
        project=session.path.parent.name,
        memory_files=_memory_files(root, session.home),
        idles=session.place.release >= _IDLE_COMPACTION_SINCE and session.place.entrypoint in ("", "cli"),
        client_has_exited=_has_exited(root, session, live),
        client_started=_client_started(session, now, live),
        client_status=client.status if client else None,
        waiting_for=waiting_for,
        has_plugin=plugin_heartbeat.is_listening(session.id, now),
        plan_readings=plan_limit_log.load(now, root) if figures and figures.limits else (),
    )


def _client_to_report(root: Path, session: Session, now: float, live: list[RunningSession]) -> RunningSession | None:
    """The client whose status describes the session. Of two terminals, it is the one with more going on."""
    clients = [client for client in live if client.session_id == session.id]
    if not clients and session.began_with_clear:
        # Some clients keep the old id in the registry after /clear.
        nearby = [client for client in live if project_transcripts.same_project(client.cwd, session.home)]
        clients = [client for client in nearby if find_session.of_client(root, client, live) == session.path]

    # A status says nothing about a time before it was written, such as one given with --now.
    clients = [client for client in clients if (client.updated_at or 0) <= now + _READING_SECONDS]

    def rank(client: RunningSession) -> tuple[bool, bool, bool]:
        is_waiting = client.status == "waiting"
        return is_waiting and client.waiting_for != activity.MENU, bool(client.busy), is_waiting

    return max(clients, key=rank, default=None)


def _client_started(session: Session, now: float, live: list[RunningSession]) -> float:
    """When the Claude Code process that now runs the session started, or 0 if that is not known."""
    for client in live:
        if client.session_id != session.id:
            continue
        if client.started_at and client.started_at <= now:
            return client.started_at
        return 0
    return 0


def _has_exited(root: Path, session: Session, live: list[RunningSession]) -> bool:
    """Whether the Claude Code process that ran the session is known to have exited."""
    if any(client.session_id == session.id for client in live):
        return False
    if session.exit:
        return True
    # Some clients keep the old session id after /clear, so any client in the same project may be running the session.
    is_unlisted = not any(project_transcripts.same_project(client.cwd, session.home) for client in live)
    would_be_listed = session.place.release >= _REGISTERS_SINCE and (root / "sessions").is_dir()
    if is_unlisted and would_be_listed:
        return True
    return running_sessions.has_exited(root, session.id)


def watched_files(root: Path, session: Session) -> list[Path]:
    """The files to watch, because a change to any of them changes the session's external facts."""
    return [
        client_figures.file_for(session.id),
        *settings.files(root, session.home).values(),
        *_memory_paths(root, session.home),
    ]


def _memory_paths(root: Path, home: str) -> list[Path]:
    paths = []
    if home:
        paths = [Path(home, name) for name in ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")]
    return [*paths, root / "CLAUDE.md"]


def _memory_files(root: Path, home: str) -> tuple[tuple[str, float], ...]:
    found = []
    for path in _memory_paths(root, home):
        with contextlib.suppress(OSError):
            found.append((str(path), path.stat().st_mtime))
    return tuple(found)
