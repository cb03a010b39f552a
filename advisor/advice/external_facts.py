"""Reads what the advice needs from outside the transcript: settings, running clients and earlier sessions."""

import contextlib
import math
import os
from pathlib import Path

from msgspec.structs import replace

from advisor import words
from advisor.advice import activity, calibrations
from advisor.claude import client_figures, plan_limit_log, plugin_heartbeat, settings, started_window
from advisor.claude.client_figures import ClientFigures
from advisor.claude.sessions import claude_folders, continuations, find_session, project_transcripts, running_sessions
from advisor.claude.sessions.running_sessions import RunningSession
from advisor.config import Setup
from advisor.pricing.estimates import Calibration
from advisor.pricing.inputs import IDLE_COMPACTION_SINCE, ExternalFacts, Host
from advisor.session.session import Session

_REGISTERS_SINCE = (2, 1, 200)
# `now` is taken before the transcript is read, so the registry may be this many seconds newer.
_READING_SECONDS = 30
_HOSTS: dict[str, Host] = {"claude-desktop": "desktop", "claude-vscode": "vscode"}


def gather(session: Session, now: float, setup: Setup, known: tuple[Calibration, ...] | None = None) -> ExternalFacts:
    """Reads the external facts. Passing `known` calibrations skips the search for them, which is the slow part."""
    root = _root_that_runs(session, setup)
    if known is None:
        known = calibrations.gather(session, now, setup.price_table)

    live = running_sessions.running(root)
    client = _client_to_report(root, session, now, live)
    has_exited = _has_exited(root, session, live)
    client_started = _client_started(session, now, live)
    figures = _figures(session, now, math.inf if has_exited else client_started)

    in_force = settings.load(root, session.home, figures.variables if figures else settings.own_variables())
    if client:
        in_force = started_window.in_force(in_force, root, session.home, client, session.window_set_at)
    plan_readings: tuple[plan_limit_log.PlanReading, ...] = ()
    if (figures and figures.limits) or (session.refusal and session.refusal.limit):
        plan_readings = _plan_readings(session, now, root)
    plugin = plugin_heartbeat.facts(root, session.id, now)
    waiting_for = None
    if client and client.status == "waiting" and client.waiting_for:
        waiting_for = words.one_line(client.waiting_for, 60)
    return ExternalFacts(
        settings=in_force,
        figures=figures,
        calibrations=known,
        project=session.path.parent.name,
        memory_files=_memory_files(root, session.home),
        idles=session.place.release >= IDLE_COMPACTION_SINCE and session.place.entrypoint in ("", "cli"),
        client_has_exited=has_exited,
        client_started=client_started,
        client_status=client.status if client else None,
        waiting_for=waiting_for,
        plugin=plugin,
        has_plugin=plugin.is_listening or (has_exited and plugin.is_installed),
        plan_readings=plan_readings,
        host=_HOSTS.get((client and client.entrypoint) or session.place.entrypoint, "terminal"),
    )


def _root_that_runs(session: Session, setup: Setup) -> Path:
    """Claude folders that link to one history each have their own settings, account and list of running sessions."""
    if not setup.config.claude_folders:
        return setup.root
    history = os.path.realpath(setup.root / "projects")
    for root in (each.root for each in claude_folders.setups(setup)):
        shares_history = os.path.realpath(root / "projects") == history
        if shares_history and any(client.session_id == session.id for client in running_sessions.running(root)):
            return root
    return setup.root


def _plan_readings(session: Session, now: float, root: Path) -> tuple[plan_limit_log.PlanReading, ...]:
    """The account's readings. Those from before this conversation's clears and undos count as this session's."""
    own = {session.id}
    link = continuations.earlier(session.id)
    while link and link.session not in own:
        own.add(link.session)
        link = continuations.earlier(link.session)
    readings = [each for each in plan_limit_log.load(now, root) if each.at >= session.logged_in_at]
    return tuple(replace(each, session=session.id) if each.session in own else each for each in readings)


def _figures(session: Session, now: float, client_started: float) -> ClientFigures | None:
    """The client's figures, without those that describe an earlier process or another account."""
    figures = client_figures.load(session.id)
    if figures is None or figures.at > now + 1:
        return None
    figures = figures.since_time(session.logged_in_at, *client_figures.LIMITS)
    figures = figures.since_time(max(client_started, session.window_set_at), "compact_window", "used_percent")
    if figures.at < client_started:
        return replace(figures, variables=settings.own_variables())
    return figures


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
