"""The report for people."""

import textwrap
import time
from collections.abc import Sequence

from msgspec.structs import astuple

from advisor import words
from advisor.report import causes
from advisor.report.build import Report
from advisor.report.incidents import Compacted, Restart
from advisor.report.spend import Line

_ROWS = 10
_WIDTH = 100
_CLASS_NAMES = (
    "read from the cache",
    "written to the 5-minute cache",
    "written to the 1-hour cache",
    "sent with no cache",
    "Claude's output",
)
_UNLOGGED_NAMES = {"suggestion": "suggested prompts", "recap": "recaps after a break", "web search": "web search fees"}
_LIFETIMES = {"5m": ("5-minute", "1-hour"), "1h": ("1-hour", "5-minute")}


def render(report: Report, everything: bool) -> str:
    total, most = report.total, None if everything else _ROWS
    since = "" if report.since is None else f" since {_when(report.since)}"
    problems = "\n".join(f"! {problem}" for problem in report.problems)
    if not total.responses:
        nothing = (
            f"No billed responses were found{since}." if total.priced else "Spend is unknown: nothing could be read."
        )
        return "\n\n".join(filter(None, [nothing, problems]))
    classes = zip(_CLASS_NAMES, astuple(total.tokens), total.usd_by_class, strict=True)
    subagents = {kind or "type not recorded": line for kind, line in report.subagents.items()}
    blocks = [
        _changes(report),
        _total(report, since),
        _unlogged(report),
        _causes(report),
        _table(
            "Spend by kind of token",
            [(name, words.tokens(count), _at_least(cost, total.priced)) for name, count, cost in classes if count],
        ),
        _table("Spend by model", _spend(report.by("model")), most),
        _table("Spend by subagent type (part of the total)", _spend(subagents), most),
        _table("Spend by project", _spend(report.by("project")), most),
        _table("Spend by day, latest first", _spend(report.by("day"))[::-1], most),
        _restarts(report.restarts, most),
        _compactions(report.compactions, most),
        _tiers(report),
        problems,
        words.API_EQUIVALENT,
    ]
    return "\n\n".join(filter(None, blocks))


def _changes(report: Report) -> str:
    if not report.habits:
        verdict = "No change of habit would have saved much." if report.total.priced else "Unknown, for want of prices."
        return f"What to change\n  {verdict}"
    savings = [f"  about {words.usd(habit.saving_usd)}" for habit in report.habits]
    width = max(map(len, savings)) + 2
    lines = [_wrapped(each.advice, saving.ljust(width)) for each, saving in zip(report.habits, savings, strict=True)]
    if len(lines) > 1:
        lines.append("  These estimates overlap, so do not add them up.")
    return "\n".join(["What to change, and what it would have saved", *lines])


def _total(report: Report, since: str) -> str:
    total = report.total
    counts = f"{words.count(report.sessions, 'session')} and {words.count(total.responses, 'response')}"
    lines = [f"Spent: {_cost(total)} in {counts}{since}"]
    if total.priced_usd:
        saved = total.uncached_usd - sum(total.usd_by_class)
        lines.append(f"  With no cache it would have been {words.usd(abs(saved))} {'more' if saved >= 0 else 'less'}.")
    return "\n".join(lines)


def _unlogged(report: Report) -> str:
    rows = [
        (_UNLOGGED_NAMES.get(each.kind, each.kind), words.count(each.requests, "request"), _about(each.estimated_usd))
        for each in report.unlogged
    ]
    return _table("Not in that total: requests whose cost Claude Code does not record (estimated)", rows)


def _causes(report: Report) -> str:
    rows = [
        (causes.meaning(each.cause), words.count(each.count, "time"), words.usd(each.extra_usd))
        for each in report.causes
    ]
    title, *lines = _table("Why the cache was lost, what that added, and what to do", rows).split("\n")
    remedies = (_wrapped(each.remedy, "      ") for each in report.causes)
    return "\n".join([title, *(f"{line}\n{remedy}" for line, remedy in zip(lines, remedies, strict=True))])


def _spend(groups: dict[str, Line]) -> list[tuple[str, ...]]:
    return [
        (name if len(name) <= 44 else f"…{name[-43:]}", words.count(line.responses, "response"), _cost(line))
        for name, line in groups.items()
    ]


def _restarts(restarts: Sequence[Restart], most: int | None) -> str:
    rows = [
        (
            _when(each.at),
            each.session[:8],
            each.cause,
            "?" if each.idle_seconds is None else words.span(each.idle_seconds),
            words.tokens(each.tokens),
            words.usd(each.extra_usd),
        )
        for each in sorted(restarts, key=lambda each: -(each.extra_usd or 0))
    ]
    head = ("when", "session", "cause", "pause", "tokens", "added")
    return _table("Each time the cache was lost, dearest first", rows, most, left=3, head=head)


def _compactions(compactions: Sequence[Compacted], most: int | None) -> str:
    rows = [
        (
            _when(each.at),
            each.session[:8],
            each.trigger,
            {True: "yes", False: "no", None: "?"}[each.warm],
            f"{words.tokens(each.tokens_before)} → {words.tokens(each.tokens_after)}",
            "?" if each.seconds is None else f"{each.seconds:.0f} s",
            words.usd(each.usd) if each.estimated_usd is None else f"~{words.usd(each.estimated_usd)}",
        )
        for each in reversed(compactions)
    ]
    head = ("when", "session", "kind", "cached", "tokens", "took", "cost")
    table = _table("Compactions, latest first", rows, most, left=4, head=head)
    if any(each.estimated_usd is not None for each in compactions):
        return f"{table}\n  ~ Not logged by that version of Claude Code: estimated, and not in the total."
    return table


def _tiers(report: Report) -> str:
    lines = []
    for tier in report.tiers:
        (used, other), saving = _LIFETIMES[tier.tier], tier.other_tier_saves_usd
        outcome = f"would have {'saved' if saving > 0 else 'added'} {_about(abs(saving))}"
        lines.append(
            _wrapped(f"{words.count(tier.requests, 'request')} used the {used} cache; the {other} one {outcome}.", "  ")
        )
    return "\n".join(["Cache lifetime", *lines]) if lines else ""


def _wrapped(text: str, start: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)


def _table(
    title: str, rows: Sequence[tuple[str, ...]], most: int | None = None, left: int = 1, head: tuple[str, ...] = ()
) -> str:
    """The first `left` columns are aligned left."""
    shown, hidden = [*([head] if head else []), *rows[:most]], len(rows) - len(rows[:most])
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = [
        "  ".join(cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in shown
    ]
    more = [f"and {hidden:,} more; --all lists them"] if hidden else []
    return "\n".join([title, *(f"  {line.rstrip()}" for line in lines + more)]) if rows else ""


def _at_least(cost: float, whole: bool) -> str:
    return words.usd(cost) if whole else f"over {words.usd(cost)}" if cost else words.usd(None)


def _cost(line: Line) -> str:
    return _at_least(line.priced_usd, line.priced)


def _about(cost: float | None) -> str:
    return words.usd(cost) if cost is None or cost < 0.005 else f"about {words.usd(cost)}"


def _when(moment: float | None) -> str:
    return "undated" if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
