"""The report for people."""

import time
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import astuple

from advisor import words
from advisor.report.build import Report
from advisor.report.incidents import Compacted, Restart
from advisor.report.spend import Line

_ROWS = 10
_CLASS_NAMES = ("cache read", "cache write, 5m", "cache write, 1h", "uncached input", "output")


def render(report: Report, everything: bool) -> str:
    total, most = report.total, None if everything else _ROWS
    since = "" if report.since is None else f" since {_when(report.since)}"
    problems = "\n".join(f"! {problem}" for problem in report.problems)
    if not total.responses:
        return "\n\n".join(filter(None, [f"No billed responses were found{since}.", problems]))
    counts = f"{words.count(report.sessions, 'session')}, {words.count(total.responses, 'response')}"
    saved = total.uncached_usd - sum(total.usd_by_class)
    caching = f"Caching {'saved' if saved >= 0 else 'added'} {words.usd(abs(saved))} against no cache."
    classes = zip(_CLASS_NAMES, astuple(total.tokens), total.usd_by_class, strict=True)
    blocks = [
        f"{_cost(total)} in {counts}{since}" + (f"\n{caching}" if total.priced_usd else ""),
        _table(
            "By token class",
            [(name, words.tokens(count), _at_least(cost, total.priced)) for name, count, cost in classes if count],
        ),
        _table("By model", _spend(report.by("model")), most),
        _table("By project", _spend(report.by("project")), most),
        _table("By day, latest first", _spend(report.by("day"))[::-1], most),
        *_restarts(report.restarts, most),
        _compactions(report.compactions, most),
        _tiers(report),
        _table(
            "Habits that would have saved most (estimates, which overlap)",
            [(words.usd(habit.saving_usd), habit.advice) for habit in report.habits],
            left=2,
        ),
        problems,
        words.API_EQUIVALENT,
    ]
    return "\n\n".join(filter(None, blocks))


def _spend(groups: dict[str, Line]) -> list[tuple[str, ...]]:
    return [
        (name if len(name) <= 44 else f"…{name[-43:]}", words.count(line.responses, "response"), _cost(line))
        for name, line in groups.items()
    ]


def _restarts(restarts: Sequence[Restart], most: int | None) -> list[str]:
    by_cause: dict[str, list[Restart]] = defaultdict(list)
    dearest = sorted(restarts, key=lambda each: -(each.extra_usd or 0))
    for each in dearest:
        by_cause[each.cause].append(each)
    causes = [(cause, words.count(len(alike), "time"), _extra(alike)) for cause, alike in by_cause.items()]
    rows = [
        (
            _when(each.at),
            each.session[:8],
            each.cause,
            "" if each.idle_seconds is None else f"idle {words.span(each.idle_seconds)}",
            words.tokens(each.tokens),
            words.usd(each.extra_usd),
        )
        for each in dearest
    ]
    return [
        _table("Cold restarts and misses, and what they cost over a warm read", causes),
        _table("Each one, dearest first", rows, most, left=3),
    ]


def _compactions(compactions: Sequence[Compacted], most: int | None) -> str:
    rows = [
        (
            _when(each.at),
            each.session[:8],
            each.trigger,
            {True: "warm", False: "cold", None: "?"}[each.warm],
            f"{words.tokens(each.tokens_before)} → {words.tokens(each.tokens_after)}",
            "?" if each.seconds is None else f"{each.seconds:.0f} s",
            words.usd(each.usd) if each.estimated_usd is None else f"~{words.usd(each.estimated_usd)}",
        )
        for each in reversed(compactions)
    ]
    guessed = any(each.estimated_usd is not None for each in compactions)
    note = "\n  ~ Not logged by that version of Claude Code: estimated, and not in the total." * guessed
    return _table("Compactions, latest first", rows, most, left=4) + note


def _tiers(report: Report) -> str:
    rows = [
        (
            f"{words.count(tier.requests, 'request')} on {tier.tier}:",
            f"the other tier would have {'saved' if tier.other_tier_saves_usd > 0 else 'added'} "
            f"about {words.usd(abs(tier.other_tier_saves_usd))}",
        )
        for tier in report.tiers
    ]
    return _table("Cache TTL", rows, left=2)


def _table(title: str, rows: Sequence[tuple[str, ...]], most: int | None = None, left: int = 1) -> str:
    """The first `left` columns are aligned left."""
    shown = rows[:most]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = [
        "  ".join(cell.ljust(widths[at]) if at < left else cell.rjust(widths[at]) for at, cell in enumerate(row))
        for row in shown
    ]
    more = [f"and {len(rows) - len(shown):,} more (--all)"] if len(rows) > len(shown) else []
    return "\n".join([title, *(f"  {line.rstrip()}" for line in lines + more)]) if rows else ""


def _at_least(cost: float, whole: bool) -> str:
    return words.usd(cost) if whole else f"over {words.usd(cost)}" if cost else words.usd(None)


def _cost(line: Line) -> str:
    return _at_least(line.priced_usd, line.priced)


def _extra(restarts: Sequence[Restart]) -> str:
    costs = [each.extra_usd for each in restarts]
    return _at_least(sum(filter(None, costs)), None not in costs)


def _when(moment: float | None) -> str:
    return "undated" if moment is None else time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
