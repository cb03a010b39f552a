"""Gathers all that one run of `report` shows."""

from pathlib import Path

from msgspec import Struct

from advisor.claude.sessions import claude_folders
from advisor.history.account import account
from advisor.history.account.account_entries import Account
from advisor.history.library import Library
from advisor.history.report import build, session_detail
from advisor.history.report.build import Report
from advisor.history.report.session_detail import SessionDetail
from advisor.history.tune import verdict
from advisor.history.tune.verdict import Verdict


class Findings(Struct, frozen=True):
    report: Report
    detail: SessionDetail | None  # Only the report on one session has this.
    verdict: Verdict  # A set-up governs every session, so one is chosen only in the report on all of them.
    saved: Account
    brakes_loops: bool


def spend(library: Library, name: str | None, since: float | None) -> Report:
    """The bills alone, which take no replay. Raises AdvisorError."""
    found = library.named(name, since) if name else library.all_sessions(since)
    if isinstance(found, Path):
        report, _ = session_detail.report(found, library, since)
    else:
        report = build.of_sessions(library, found, since)
    return _with_problems(report, library)


def gather(library: Library, name: str | None, since: float | None, now: float) -> Findings:
    """`name` is a session, a project or a folder, or None for all history. Raises AdvisorError."""
    found = library.named(name, since) if name else library.all_sessions(since)
    detail = None
    if isinstance(found, Path):
        report, detail = session_detail.report(found, library, since)
        replayed = verdict.of_digest(detail.digest, library.setup, now)
        session_ids = {found.stem}
    elif name:
        report = build.of_sessions(library, found, since)
        replayed = verdict.of_sessions(library, found, since, now, "tiers")
        session_ids = {files.path.stem for files in found}
    else:
        report = build.of_sessions(library, found, since)
        replayed = verdict.of_history(library, since, now, "choice")
        session_ids = None
    saved = account.since(library.setup, since or 0, now, only=session_ids)
    brakes_loops = replayed.has_plugin and library.setup.config.brake.loops
    return Findings(_with_problems(report, library), detail, replayed, saved, brakes_loops)


def _with_problems(report: Report, library: Library) -> Report:
    if library.setup.problem:
        report.problems.insert(0, library.setup.problem)
    report.problems.extend(claude_folders.problems(library.setup))
    return report
