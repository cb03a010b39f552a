"""Builds the report from the figures of each session."""

from msgspec import Struct

from advisor import words
from advisor.baseline.price_table import PriceTable, how_to_price
from advisor.client import folders
from advisor.report import cache_loss_causes, cheaper_habits, restarts_and_compactions, spend_totals, unlogged_requests
from advisor.report.cache_loss_causes import Cause
from advisor.report.cheaper_habits import Habit, Tier
from advisor.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.report.session_figures import Digest
from advisor.report.spend_totals import Spend
from advisor.report.unlogged_requests import Unlogged


class Report(Struct, frozen=True):
    since: float | None
    sessions: int
    lines: list[Spend]
    total: Spend
    days: dict[float, str]  # These dates show whether a cached report still holds after a change of time zone.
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


def build(digests: list[Digest], price_table: PriceTable, since: float | None) -> Report:
    _spell_projects_alike(digests)
    spend_totals.keep_once(digests, since)
    lines = spend_totals.lines(digests, price_table)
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
        subagents=spend_totals.by_subagent_type(digests, price_table),
        unlogged=unlogged_requests.by_kind(digests, price_table, since),
        causes=cache_loss_causes.dearest_first(restarts),
        restarts=restarts,
        compactions=compactions,
        tiers=tiers,
        habits=cheaper_habits.habits(digests, price_table, restarts, compactions, tiers),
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
        digest.project = spellings.setdefault(folders.project_key(digest.project), digest.project)
