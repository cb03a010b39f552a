"""Writes the report as text for people to read."""

import textwrap
import time
from collections.abc import Sequence

from msgspec.structs import astuple

from advisor import text_table, words
from advisor.report import cache_loss_causes
from advisor.report.build import Report
from advisor.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.report.spend_totals import Spend

_ROWS = 10
_WIDTH = 100
_NAME_WIDTH = 44
_WAS_CACHED = {True: "yes", False: "no", None: "?"}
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
    most = None if everything else _ROWS
    since = ""
    if report.since is not None:
        since = f" since {_when(report.since)}"
    problems = "\n".join(f"! {problem}" for problem in report.problems)
    if not report.total.responses:
        if report.total.priced:
            return _paragraphs([f"No billed responses were found{since}.", problems])
        return _paragraphs(["Spend is unknown: nothing could be read.", problems])

    subagents = {kind or "type not recorded": line for kind, line in report.subagents.items()}
    blocks = [
        _changes(report),
        _total(report, since),
        _unlogged(report),
        _causes(report),
        _token_classes(report.total),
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
    return _paragraphs(blocks)


def _paragraphs(blocks: list[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def _changes(report: Report) -> str:
    if not report.habits:
        if report.total.priced:
            return "What to change\n  No change of habit would have saved much."
        return "What to change\n  Unknown, for want of prices."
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
        saved = total.caching_saved_usd
        direction = "more" if saved >= 0 else "less"
        lines.append(f"  With no cache it would have been {words.usd(abs(saved))} {direction}.")
    return "\n".join(lines)


def _unlogged(report: Report) -> str:
    rows = [
        (_UNLOGGED_NAMES.get(each.kind, each.kind), words.count(each.requests, "request"), _about(each.estimated_usd))
        for each in report.unlogged
    ]
    return _table("Not in that total: requests whose cost Claude Code does not record (estimated)", rows)


def _causes(report: Report) -> str:
    if not report.causes:
        return ""
    rows = [
        (cache_loss_causes.meaning(each.cause), words.count(each.count, "time"), words.usd(each.extra_usd))
        for each in report.causes
    ]
    lines = ["Why the cache was lost, what that added, and what to do"]
    for cause, row in zip(report.causes, text_table.lines(rows, "<>>"), strict=True):
        lines.append(f"  {row}")
        lines.append(_wrapped(cause.remedy, "      "))
    return "\n".join(lines)


def _token_classes(total: Spend) -> str:
    rows = []
    for name, count, cost in zip(_CLASS_NAMES, astuple(total.tokens), total.usd_by_class, strict=True):
        if count:
            rows.append((name, words.tokens(count), _at_least(cost, total.priced)))
    return _table("Spend by kind of token", rows)


def _spend(groups: dict[str, Spend]) -> list[tuple[str, ...]]:
    return [(_clip_start(name), words.count(line.responses, "response"), _cost(line)) for name, line in groups.items()]


def _clip_start(name: str) -> str:
    """Shortens a name from the left, because the end of a path tells projects apart."""
    if len(name) <= _NAME_WIDTH:
        return name
    return "…" + name[-(_NAME_WIDTH - 1) :]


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
    return _table("Each time the cache was lost, dearest first", rows, most, alignments="<<<>>>", head=head)


def _compactions(compactions: Sequence[PricedCompaction], most: int | None) -> str:
    rows = [
        (
            _when(each.at),
            each.session[:8],
            each.trigger,
            _WAS_CACHED[each.warm],
            f"{words.tokens(each.tokens_before)} → {words.tokens(each.tokens_after)}",
            "?" if each.seconds is None else f"{each.seconds:.0f} s",
            _compaction_cost(each),
        )
        for each in reversed(compactions)
    ]
    head = ("when", "session", "kind", "cached", "tokens", "took", "cost")
    table = _table("Compactions, latest first", rows, most, alignments="<<<<>>>", head=head)
    if any(each.estimated_usd is not None for each in compactions):
        return f"{table}\n  ~ Not logged by that version of Claude Code: estimated, and not in the total."
    return table


def _compaction_cost(compaction: PricedCompaction) -> str:
    if compaction.estimated_usd is None:
        return words.usd(compaction.usd)
    return f"~{words.usd(compaction.estimated_usd)}"


def _tiers(report: Report) -> str:
    if not report.tiers:
        return ""
    lines = ["Cache lifetime"]
    for tier in report.tiers:
        used, other = _LIFETIMES[tier.tier]
        requests = words.count(tier.requests, "request")
        verb = "saved" if tier.other_tier_saves_usd > 0 else "added"
        amount = _about(abs(tier.other_tier_saves_usd))
        lines.append(_wrapped(f"{requests} used the {used} cache; the {other} one would have {verb} {amount}.", "  "))
    return "\n".join(lines)


def _wrapped(text: str, start: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)


def _table(
    title: str,
    rows: Sequence[tuple[str, ...]],
    most: int | None = None,
    alignments: str = "<>>",
    head: tuple[str, ...] = (),
) -> str:
    """A titled table of the first `most` rows. A table with no rows is left out, title and all."""
    if not rows:
        return ""
    shown = list(rows[:most])
    hidden = len(rows) - len(shown)
    if head:
        shown.insert(0, head)
    lines = text_table.lines(shown, alignments)
    if hidden:
        lines.append(f"and {hidden:,} more; --all lists them")
    return "\n  ".join([title, *lines])


def _at_least(cost: float, is_complete: bool) -> str:
    """Formats a cost as a lower bound when some of the responses behind the cost have no price."""
    if is_complete:
        return words.usd(cost)
    if cost:
        return f"over {words.usd(cost)}"
    return words.usd(None)


def _cost(line: Spend) -> str:
    return _at_least(line.priced_usd, line.priced)


def _about(cost: float | None) -> str:
    if cost is None or cost < 0.005:
        return words.usd(cost)
    return f"about {words.usd(cost)}"


def _when(moment: float | None) -> str:
    if moment is None:
        return "undated"
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
