"""A report from digests, and the two forms of it that programs read."""

import csv
from typing import TextIO

from msgspec import Struct
from msgspec.structs import asdict, astuple

from advisor import words
from advisor.baseline.price_table import PriceTable, how_to_price
from advisor.client import folders
from advisor.report import causes, habits, incidents, spend, unlogged
from advisor.report.causes import Cause
from advisor.report.digest import Digest
from advisor.report.habits import Habit, Tier
from advisor.report.incidents import Compacted, Restart
from advisor.report.spend import Line
from advisor.report.unlogged import Unlogged


class Report(Struct, frozen=True):
    since: float | None
    sessions: int
    lines: list[Line]
    total: Line
    days: dict[float, str]  # to tell whether it holds in another time zone
    subagents: dict[str | None, Line]
    unlogged: list[Unlogged]
    causes: list[Cause]
    restarts: list[Restart]
    compactions: list[Compacted]
    tiers: list[Tier]
    habits: list[Habit]
    skipped_lines: int
    problems: list[str]

    @property
    def unlogged_usd(self) -> float | None:
        return spend.sum_if_known([each.estimated_usd for each in self.unlogged])

    def by(self, column: str) -> dict[str, Line]:
        """Days in order; models and projects dearest first."""
        groups = spend.grouped(self.lines, lambda line: getattr(line, column))
        return groups if column == "day" else dict(sorted(groups.items(), key=lambda each: -each[1].priced_usd))


def build(digests: list[Digest], price_table: PriceTable, since: float | None) -> Report:
    _spell_projects_alike(digests)
    spend.keep_once(digests, since)
    lines = spend.lines(digests, price_table)
    restarts, compactions = incidents.restarts(digests, price_table), incidents.compactions(digests, price_table, since)
    tiers = habits.tiers(digests, price_table)
    skipped, total = sum(digest.skipped_lines for digest in digests), spend.total(lines)
    total.priced &= bool(lines) or not any(digest.is_unread for digest in digests)
    unpriced = {line.model for line in lines if not line.priced} - {spend.UNMEASURED}
    problems = [how_to_price(model) for model in sorted(unpriced)]
    problems += sorted(f"Left out: {digest.problem}" for digest in digests if digest.problem)
    if unmeasured := sum(line.responses for line in lines if line.model == spend.UNMEASURED):
        problems.append(f"{words.count(unmeasured, 'response')} came with no token counts, so the total is unknown")
    if skipped:
        problems.append(f"{words.count(skipped, 'unreadable line')} skipped; totals may be low")
    return Report(
        since=since,
        sessions=sum(any(charge.source == "main" for charge in digest.charges.values()) for digest in digests),
        lines=lines,
        total=total,
        days=spend.days(digests),
        subagents=spend.by_subagent_type(digests, price_table),
        unlogged=unlogged.by_kind(digests, price_table, since),
        causes=causes.dearest_first(restarts),
        restarts=restarts,
        compactions=compactions,
        tiers=tiers,
        habits=habits.habits(digests, price_table, restarts, compactions, tiers),
        skipped_lines=skipped,
        problems=problems,
    )


def _spell_projects_alike(digests: list[Digest]) -> None:
    spellings: dict[str, str] = {}
    for digest in sorted(digests, key=lambda each: each.project):
        digest.project = spellings.setdefault(folders.project_key(digest.project), digest.project)


def as_json(report: Report) -> dict[str, object]:
    """Public, as docs/json.md gives it."""
    total = report.total
    by_class = dict(zip(spend.CLASSES, map(words.dollars, total.usd_by_class), strict=True))
    return {
        "since": words.iso(report.since),
        "totals": {
            "sessions": report.sessions,
            **_figures(total),
            "priced_usd": words.dollars(total.priced_usd),
            "usd_by_class": by_class if total.priced else None,
            "caching_saved_usd": words.dollars(total.uncached_usd - sum(total.usd_by_class)) if total.priced else None,
        },
        **{
            f"by_{column}": [{column: key, **_figures(line)} for key, line in report.by(column).items()]
            for column in ("model", "project", "day")
        },
        "by_subagent_type": [{"subagent_type": kind, **_figures(line)} for kind, line in report.subagents.items()],
        "unlogged": {
            "estimated_usd": words.dollars(report.unlogged_usd),
            "by_kind": [_record(each) for each in report.unlogged],
        },
        "causes": [_record(each) for each in report.causes],
        "restarts": [_record(each) for each in report.restarts],
        "compactions": [_record(each) for each in report.compactions],
        "tiers": [_record(each) for each in report.tiers],
        "habits": [_record(each) for each in report.habits],
        "skipped_lines": report.skipped_lines,
        "problems": report.problems,
    }


def write_csv(report: Report, file: TextIO) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(("day", "project", "model", "responses", *spend.CLASSES, "usd"))
    for line in report.lines:
        names = (_inert(line.project), _inert(line.model))
        cost = "" if line.usd is None else f"{line.usd:.6f}"
        table.writerow((line.day, *names, line.responses, *astuple(line.tokens), cost))


def _inert(cell: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _figures(line: Line) -> dict[str, object]:
    return {"responses": line.responses, "tokens": asdict(line.tokens), "usd": words.dollars(line.usd)}


def _record(record: Struct) -> dict[str, object]:
    return {
        name: words.iso(value) if name == "at" else round(value, 6) if isinstance(value, float) else value
        for name, value in asdict(record).items()
    }
