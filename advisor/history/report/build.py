"""Builds the report from the figures of each session."""

import time
from collections.abc import Sequence

from msgspec import Struct

from advisor import locations, words
from advisor.claude.sessions import project_transcripts
from advisor.claude.sessions.session_files import SessionFiles
from advisor.history import digest
from advisor.history.digest import Digest
from advisor.history.library import Library
from advisor.history.report import (
    cache_loss_causes,
    restarts_and_compactions,
    session_totals,
    spend_totals,
    unlogged_requests,
)
from advisor.history.report.cache_loss_causes import Cause
from advisor.history.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.history.report.session_totals import PricedTranscript, SessionSpend
from advisor.history.report.spend_totals import SpendLine
from advisor.history.report.unlogged_requests import Unlogged
from advisor.pricing.price_table import how_to_price
from advisor.usage import sum_if_known


class Report(Struct, frozen=True):
    since: float | None
    sessions: int
    lines: list[SpendLine]
    total: SpendLine
    by_session: list[SessionSpend]  # The dearest comes first.
    subagents: dict[str | None, SpendLine]
    unlogged: list[Unlogged]
    causes: list[Cause]
    restarts: list[Restart]
    compactions: list[PricedCompaction]
    skipped_lines: int
    problems: list[str]

    @property
    def unlogged_usd(self) -> float | None:
        return sum_if_known([each.estimated_usd for each in self.unlogged])

    def by(self, column: str) -> dict[str, SpendLine]:
        """The spend by "day", in order of date, or by "model" or "project", with the most expensive first."""
        groups = spend_totals.grouped(self.lines, lambda line: getattr(line, column))
        if column == "day":
            return groups
        return dict(sorted(groups.items(), key=lambda each: -each[1].priced_usd))


def of_sessions(library: Library, sessions: Sequence[SessionFiles], since: float | None) -> Report:
    def make() -> Report:
        unsearched = [digest.left_out(problem) for problem in library.problems]
        return of_digests([*library.settled(sessions, since), *unsearched], library, since)

    # The offsets show whether days still begin at the same moments as when the report was made.
    zone = (time.tzname, [time.localtime(files.written).tm_gmtoff for files in sessions])
    return library.remembered("report", Report, sessions, (since, zone, locations.config_file()), make)


def of_digests(digests: list[Digest], library: Library, since: float | None) -> Report:
    """The digests' forks must have been settled."""
    _spell_projects_alike(digests)
    prices_of = library.prices_of
    transcripts = [PricedTranscript(each, spend_totals.lines_by_source(each, prices_of(each))) for each in digests]
    lines = spend_totals.merged(
        line for transcript in transcripts for lines in transcript.lines_by_source.values() for line in lines
    )
    total = spend_totals.total(lines)
    if not lines and any(each.is_unread for each in digests):
        total.priced = False  # When no transcript could be read, the spend is unknown and not zero.
    restarts = restarts_and_compactions.restarts(digests, prices_of)
    compactions = restarts_and_compactions.compactions(digests, prices_of, since)
    skipped_lines = sum(each.skipped_lines for each in digests)
    return Report(
        since=since,
        sessions=sum(_has_main_conversation(each) for each in digests),
        lines=lines,
        total=total,
        by_session=sorted(session_totals.by_session(transcripts, restarts), key=lambda each: -each.spend.priced_usd),
        subagents=spend_totals.by_subagent_type(digests, prices_of),
        unlogged=unlogged_requests.by_kind(digests, prices_of, since),
        causes=cache_loss_causes.dearest_first(restarts),
        restarts=restarts,
        compactions=compactions,
        skipped_lines=skipped_lines,
        problems=_problems(digests, lines, skipped_lines),
    )


def _has_main_conversation(session: Digest) -> bool:
    return any(charge.source == "main" for charge in session.charges.values())


def _problems(digests: list[Digest], lines: list[SpendLine], skipped_lines: int) -> list[str]:
    unpriced = {line.model for line in lines if not line.priced} - {spend_totals.UNMEASURED}
    problems = [how_to_price(model) for model in sorted(unpriced)]
    problems += sorted(f"Left out: {session.problem}" for session in digests if session.problem)
    unmeasured = sum(line.responses for line in lines if line.model == spend_totals.UNMEASURED)
    if unmeasured:
        problems.append(f"{words.count(unmeasured, 'response')} came with no token counts, so the total is unknown")
    if skipped_lines:
        problems.append(f"{words.count(skipped_lines, 'unreadable line')} skipped; totals may be low")
    return problems


def _spell_projects_alike(digests: list[Digest]) -> None:
    """Gives all sessions of a project the same spelling of the project's path, so that they are grouped together."""
    spellings: dict[str, str] = {}
    for session in sorted(digests, key=lambda each: each.project):
        session.project = spellings.setdefault(project_transcripts.project_key(session.project), session.project)
