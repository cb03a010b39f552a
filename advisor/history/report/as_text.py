"""Writes the report as text for people to read."""

import textwrap
import time
from collections.abc import Sequence

from msgspec.structs import astuple

from advisor import text_table, words
from advisor.history.account.account_entries import Account
from advisor.history.report import cache_loss_causes, session_totals
from advisor.history.report.build import Report
from advisor.history.report.prompt_costs import PromptCost
from advisor.history.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.history.report.session_detail import SessionDetail
from advisor.history.report.session_totals import SessionSpend
from advisor.history.report.spend_totals import SpendLine

_ROWS = 10
_ROWS_AT_THE_TOP = 5  # With this many sessions, the habits and the savings still fit on the first screen.
_WEEK_SECONDS = 7 * 86_400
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


def render(report: Report, detail: SessionDetail | None, saved: Account, now: float, everything: bool) -> str:
    most = None if everything else _ROWS
    most_at_the_top = None if everything else _ROWS_AT_THE_TOP
    since = ""
    if report.since is not None:
        since = f" since {_when(report.since)}"
    problems = "\n".join(f"! {problem}" for problem in report.problems)
    savings = [_saved(saved, report.since, now), _actions(saved, most)]
    if not report.total.responses:
        if report.total.priced:
            return _paragraphs([f"No billed responses were found{since}.", _copied(detail, report), *savings, problems])
        return _paragraphs(["Spend is unknown: nothing could be read.", problems])

    subagents = {kind or "type not recorded": line for kind, line in report.subagents.items()}
    opening = [_total(report, since), _sessions(report.by_session, most_at_the_top)]
    if detail:
        total = f"{_total(report, since)}\n{_one_session(report.by_session)}"
        opening = [total, _copied(detail, report), _prompts(detail, most), _items(detail, most_at_the_top)]
    blocks = [
        *opening,
        _changes(report),
        *savings,
        _unlogged(report),
        _causes(report),
        _token_classes(report.total),
        _table("Spend by model", _spend(report.by("model")), most),
        _table("Spend by subagent type (part of the total)", _spend(subagents), most),
        _table("Spend by project", _spend(report.by("project")), most),
        _table("Spend by day, latest first", _spend(report.by("day"))[::-1], most),
        _restarts(report.restarts, most),
        _compactions(report.compactions, most),
        _tiers(report, is_one_session=detail is not None),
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
    return f"Spent: {_cost(total)} in {counts}{since}"


def _sessions(sessions: Sequence[SessionSpend], most: int | None) -> str:
    rows = [
        (
            _cost(each.spend),
            each.session[:8],
            _when(each.last_at)[:10],
            words.clip(words.file_name(each.project), 14),
            words.one_line(each.read_title() or "", 28),
            _main_cause(each),
        )
        for each in sessions[:most]
    ]
    head = ("cost", "id", "date", "project", "title", "mostly")
    title = "Dearest sessions; `report ID` shows the prompts of one"
    return _table(title, rows, alignments="><<<<<", head=head, hidden=len(sessions) - len(rows))


def _main_cause(session: SessionSpend) -> str:
    if session.main_cause is None:
        return ""
    share = session.usd_by_cause[session.main_cause] / session.spend.priced_usd
    return f"{session_totals.MEANINGS[session.main_cause]} {share:.0%}"


def _one_session(sessions: Sequence[SessionSpend]) -> str:
    session = sessions[0]
    lines = [f"  {words.one_line(session.read_title() or session.session, 60)}, in {_clip_start(session.project)}"]
    dearest_first = sorted(session.usd_by_cause.items(), key=lambda each: -each[1])
    parts = [f"{session_totals.MEANINGS[cause]} {words.usd(usd)}" for cause, usd in dearest_first if usd >= 0.005]
    if parts:
        lines.append(_wrapped(f"Of that: {', '.join(parts)}.", "  "))
    return "\n".join(lines)


def _copied(detail: SessionDetail | None, report: Report) -> str:
    if detail is None or not detail.copied_usd:
        return ""
    others = words.some([session[:8] for session in detail.copied_from]) or "an earlier session"
    text = f"Not in that total: {words.usd(detail.copied_usd)} of history that is counted under {others}."
    whole = _at_least(report.total.priced_usd + detail.copied_usd, report.total.priced)
    return _wrapped(f"{text} With it, the whole conversation cost {whole}.", "")


def _prompts(detail: SessionDetail, most: int | None) -> str:
    dearest_first = sorted(detail.prompts.items(), key=lambda each: -each[1].priced_usd)
    rows = [
        (
            _at_least(prompt.priced_usd, prompt.usd is not None),
            str(number),
            _when(prompt.at).partition("-")[2],
            str(prompt.requests),
            _signed_tokens(prompt.context_added),
            words.clip(prompt.text or "(before the first prompt)", 34),
            _prompt_notes(prompt),
        )
        for number, prompt in dearest_first
    ]
    head = ("cost", "no.", "when", "requests", "context", "prompt", "with")
    return _table("Dearest prompts", rows, most, alignments=">><>><<", head=head)


def _signed_tokens(count: int | None) -> str:
    if count is None:
        return "?"
    sign = "-" if count < 0 else "+"
    return sign + words.tokens(abs(count))


def _prompt_notes(prompt: PromptCost) -> str:
    notes = []
    if prompt.cache_losses:
        notes.append(f"lost cache {words.usd(prompt.cache_loss_usd)}")
    if prompt.subagents:
        notes.append(f"{words.count(prompt.subagents, 'subagent')} {words.usd(prompt.subagent_usd)}")
    notes += dict.fromkeys(prompt.resets)
    if prompt.is_rewound:
        notes.append("since rewound")
    if prompt.is_inherited:
        notes.append("paid in another session")
    return ", ".join(notes)


def _items(detail: SessionDetail, most: int | None) -> str:
    rows = [
        (
            words.usd(each.estimated_usd),
            words.tokens(each.item.size),
            str(each.requests),
            each.item.kind,
            each.item.name(detail.home, 56),
        )
        for each in detail.items
    ]
    head = ("cost", "tokens", "requests", "kind", "item")
    title = "Tool results and other items that cost most to carry (estimated, part of the total)"
    return _table(title, rows, most, alignments=">>><<", head=head)


def _saved(account: Account, since: float | None, now: float) -> str:
    period = "in the last 30 days"
    if since is not None and since >= account.since:
        period = f"since {_when(since)}"
    if not account.entries:
        return f"What session-advisor saved\n  Nothing {period}: it made no move or ping, and stopped no compaction."
    headline = f"It {account.verdict} {period}."
    if since is None:
        headline += f" In the last 7 days it {account.starting(now - _WEEK_SECONDS).verdict}."
    avoided = f"Later requests cost about {words.usd(abs(account.avoided_usd))}"
    direction = "less" if account.avoided_usd >= 0 else "more"
    lines = [
        "What session-advisor saved",
        headline,
        f"Its pings and summaries cost {words.usd(account.paid_usd)} (measured). {avoided} {direction} (estimated).",
    ]
    if account.unknown:
        lines.append(f"The effect of {account.unknown} of its {len(account.entries)} actions is unknown, and left out.")
    return "\n  ".join(lines)


def _actions(account: Account, most: int | None) -> str:
    rows = [
        (
            _when(each.at),
            words.one_line(each.session[:8]),
            each.name,
            words.usd(each.paid_usd),
            words.usd(each.net_usd),
            str(each.requests),
            each.note,
        )
        for each in account.entries
    ]
    head = ("when", "session", "what", "paid", "net", "requests", "")
    title = "What session-advisor did, latest first (paid is measured; net is estimated, and negative for a loss)"
    return _table(title, rows, most, alignments="<<<>>><", head=head)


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


def _token_classes(total: SpendLine) -> str:
    rows = []
    for name, count, cost in zip(_CLASS_NAMES, astuple(total.tokens), total.usd_by_class, strict=True):
        if count:
            rows.append((name, words.tokens(count), _at_least(cost, total.priced)))
    return _table("Spend by kind of token", rows)


def _spend(groups: dict[str, SpendLine]) -> list[tuple[str, ...]]:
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
    if compaction.usd is None and compaction.estimated_usd is None:
        return "unknown" if compaction.is_logged else "not logged"
    if compaction.estimated_usd is None:
        return words.usd(compaction.usd)
    return f"~{words.usd(compaction.estimated_usd)}"


def _tiers(report: Report, is_one_session: bool) -> str:
    if not report.tiers:
        return ""
    lines = ["Cache lifetime"]
    for tier in report.tiers:
        used, other = _LIFETIMES[tier.tier]
        requests = words.count(tier.requests, "request")
        verb = "saved" if tier.other_tier_saves_usd > 0 else "added"
        amount = _about(abs(tier.other_tier_saves_usd))
        lines.append(_wrapped(f"{requests} used the {used} cache; the {other} one would have {verb} {amount}.", "  "))
    if is_one_session:
        lines.append("  One setting governs all your sessions, so choose it by `session-advisor report` or `tune`.")
    return "\n".join(lines)


def _wrapped(text: str, start: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)


def _table(
    title: str,
    rows: Sequence[tuple[str, ...]],
    most: int | None = None,
    alignments: str = "<>>",
    head: tuple[str, ...] = (),
    hidden: int = 0,
) -> str:
    """A titled table of the first `most` rows. A table with no rows is left out, title and all."""
    if not rows:
        return ""
    shown = list(rows[:most])
    hidden += len(rows) - len(shown)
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


def _cost(line: SpendLine) -> str:
    return _at_least(line.priced_usd, line.priced)


def _about(cost: float | None) -> str:
    if cost is None or cost < 0.005:
        return words.usd(cost)
    return f"about {words.usd(cost)}"


def _when(moment: float | None) -> str:
    if moment is None:
        return "undated"
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(moment))
