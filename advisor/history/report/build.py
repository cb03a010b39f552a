"""Builds the report from the figures of each session."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.claude.sessions import project_transcripts
from advisor.history.report import (
    cache_loss_causes,
    cheaper_habits,
    restarts_and_compactions,
    session_totals,
    spend_totals,
    unlogged_requests,
)
from advisor.history.report.cache_loss_causes import Cause
from advisor.history.report.cheaper_habits import Habit, Tier
from advisor.history.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.history.report.session_totals import PricedTranscript, SessionSpend
from advisor.history.report.spend_totals import Spend
from advisor.history.report.unlogged_requests import Unlogged
from advisor.history.session_figures import Digest
from advisor.pricing.price_table import PriceTable, how_to_price


class Report(Struct, frozen=True):
    since: float | None
    sessions: int
    lines: list[Spend]
    total: Spend
    days: dict[float, str]  # These dates show whether a cached report still holds after a change of time zone.
    by_session: list[SessionSpend]  # The dearest comes first.
    subagents: dict[str | None, Spend]
    unlogged: list[Unlogged]
    causes: list[Cause]
    restarts: list[Restart]
    compactions: list[PricedCompaction]
    tiers: list[Tier]
    habits: list[Habit]
    skipped_lines: int
    problems: list[str]

    @property
    def unlogged_usd(self) -> float | None:
        return spend_totals.sum_if_known([each.estimated_usd for each in self.unlogged])

    def by(self, column: str) -> dict[str, Spend]:
        """The spend by "day", in order of date, or by "model" or "project", with the most expensive first."""
        groups = spend_totals.grouped(self.lines, lambda line: getattr(line, column))
        if column == "day":
            return groups
        return dict(sorted(groups.items(), key=lambda each: -each[1].priced_usd))


class PricedAlike(Struct, frozen=True):
    """Sessions that have the same prices. Claude folders can differ in theirs, through their settings."""

    digests: list[Digest]
    price_table: PriceTable


def build(groups: Sequence[PricedAlike], since: float | None, with_settings: bool = True) -> Report:
    """Takes at least one group. Afterwards, each digest holds only the charges that were counted for it."""
    digests = [digest for group in groups for digest in group.digests]
    _spell_projects_alike(digests)
    spend_totals.keep_once(digests, since)
    reports = []
    for group in groups:
        reports.append(_of_group(sorted(group.digests, key=spend_totals.age), group.price_table, since, with_settings))
    if len(reports) == 1:
        return reports[0]
    return _joined(reports, digests)


def _joined(reports: list[Report], digests: list[Digest]) -> Report:
    lines = spend_totals.merged(line for report in reports for line in report.lines)
    restarts = sorted((each for report in reports for each in report.restarts), key=lambda each: each.at or 0)
    skipped_lines = sum(report.skipped_lines for report in reports)
    subagents: dict[str | None, Spend] = {}
    unlogged: dict[str, Unlogged] = {}
    tiers: dict[str, Tier] = {}
    habits: dict[str, Habit] = {}
    for report in reports:
        for kind, spend in report.subagents.items():
            subagents.setdefault(kind, spend_totals.total([])).absorb(spend)
        for each in report.unlogged:
            earlier = unlogged.get(each.kind, Unlogged(each.kind, 0, 0.0))
            usd = spend_totals.sum_if_known([earlier.estimated_usd, each.estimated_usd])
            unlogged[each.kind] = Unlogged(each.kind, earlier.requests + each.requests, usd)
        for tier in report.tiers:
            whole = tiers.setdefault(tier.tier, Tier(tier.tier))
            whole.requests += tier.requests
            whole.other_tier_saves_usd += tier.other_tier_saves_usd
        for habit in report.habits:
            so_far = habits[habit.name].saving_usd if habit.name in habits else 0
            habits[habit.name] = replace(habit, saving_usd=so_far + habit.saving_usd)
    most_habits = max(len(report.habits) for report in reports)
    return Report(
        since=reports[0].since,
        sessions=sum(report.sessions for report in reports),
        lines=lines,
        total=spend_totals.total(report.total for report in reports),
        days=spend_totals.days(digests),
        by_session=_dearest_first([each for report in reports for each in report.by_session]),
        subagents=dict(sorted(subagents.items(), key=lambda each: -each[1].priced_usd)),
        unlogged=list(unlogged.values()),
        causes=cache_loss_causes.dearest_first(restarts),
        restarts=restarts,
        compactions=sorted((each for report in reports for each in report.compactions), key=lambda each: each.at or 0),
        tiers=list(tiers.values()),
        habits=sorted(habits.values(), key=lambda habit: -habit.saving_usd)[:most_habits],
        skipped_lines=skipped_lines,
        problems=_problems(digests, lines, skipped_lines),
    )


def _dearest_first(sessions: list[SessionSpend]) -> list[SessionSpend]:
    return sorted(sessions, key=lambda each: -each.spend.priced_usd)


def _of_group(digests: list[Digest], price_table: PriceTable, since: float | None, with_settings: bool) -> Report:
    transcripts = [PricedTranscript(digest, spend_totals.lines_by_source(digest, price_table)) for digest in digests]
    lines = spend_totals.merged(
        line for transcript in transcripts for lines in transcript.lines_by_source.values() for line in lines
    )
    total = spend_totals.total(lines)
    if not lines and any(digest.is_unread for digest in digests):
        total.priced = False  # When no transcript could be read, the spend is unknown and not zero.
    restarts = restarts_and_compactions.restarts(digests, price_table)
    compactions = restarts_and_compactions.compactions(digests, price_table, since)
    tiers = cheaper_habits.tiers(digests, price_table)
    skipped_lines = sum(digest.skipped_lines for digest in digests)
    return Report(
        since=since,
        sessions=sum(_has_main_conversation(digest) for digest in digests),
        lines=lines,
        total=total,
        days=spend_totals.days(digests),
        by_session=_dearest_first(session_totals.by_session(transcripts, restarts)),
        subagents=spend_totals.by_subagent_type(digests, price_table),
        unlogged=unlogged_requests.by_kind(digests, price_table, since),
        causes=cache_loss_causes.dearest_first(restarts),
        restarts=restarts,
        compactions=compactions,
        tiers=tiers,
        habits=cheaper_habits.habits(digests, price_table, restarts, compactions, tiers, with_settings),
        skipped_lines=skipped_lines,
        problems=_problems(digests, lines, skipped_lines),
    )


def _has_main_conversation(digest: Digest) -> bool:
    return any(charge.source == "main" for charge in digest.charges.values())


def _problems(digests: list[Digest], lines: list[Spend], skipped_lines: int) -> list[str]:
    unpriced = {line.model for line in lines if not line.priced} - {spend_totals.UNMEASURED}
    problems = [how_to_price(model) for model in sorted(unpriced)]
    problems += sorted(f"Left out: {digest.problem}" for digest in digests if digest.problem)
    unmeasured = sum(line.responses for line in lines if line.model == spend_totals.UNMEASURED)
    if unmeasured:
        problems.append(f"{words.count(unmeasured, 'response')} came with no token counts, so the total is unknown")
    if skipped_lines:
        problems.append(f"{words.count(skipped_lines, 'unreadable line')} skipped; totals may be low")
    return problems


def _spell_projects_alike(digests: list[Digest]) -> None:
    """Gives all sessions of a project the same spelling of the project's path, so that they are grouped together."""
    spellings: dict[str, str] = {}
    for digest in sorted(digests, key=lambda each: each.project):
        digest.project = spellings.setdefault(project_transcripts.project_key(digest.project), digest.project)
