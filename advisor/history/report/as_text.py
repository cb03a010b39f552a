"""Writes the report as text for people to read."""

import re
import textwrap
import time
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import astuple

from advisor import text_table, words
from advisor.history.account.account_entries import Account, AccountEntry, saved_or_lost
from advisor.history.report import cache_loss_causes, conversations, remedies, session_totals
from advisor.history.report.build import Report
from advisor.history.report.findings import Findings
from advisor.history.report.prompt_costs import PromptCost
from advisor.history.report.restarts_and_compactions import PricedCompaction, Restart
from advisor.history.report.session_detail import SessionDetail
from advisor.history.report.session_totals import SessionSpend
from advisor.history.report.spend_totals import SpendLine
from advisor.history.tune import output
from advisor.history.tune.verdict import Verdict

_ROWS = 5
_FEW_ROWS = 3
_WEEK_SECONDS = 7 * 86_400
_WIDTH = 100
_NAME_WIDTH = 44
_PROJECT_WIDTH = 14
_WAS_CACHED = {True: "yes", False: "no", None: "?"}
_CLASS_NAMES = (
    "read from the cache",
    "written to the 5-minute cache",
    "written to the 1-hour cache",
    "sent with no cache",
    "Claude's output",
)
_UNLOGGED_NAMES = {
    "suggestion": "suggested prompts",
    "recap": "recaps after a break",
    "web search": "web search fees",
    "unfinished reply": "replies with no final count",
}
_LIFETIMES = {"5m": ("5-minute", "1-hour"), "1h": ("1-hour", "5-minute")}


def render(findings: Findings, now: float, everything: bool) -> str:
    """About one screen, or with `everything` each table with all its rows."""
    report = findings.report
    detail = findings.detail
    since = ""
    if report.since is not None:
        since = f" since {_when(report.since)}"
    problems = "\n".join(f"! {problem}" for problem in report.problems)
    savings = [_saved(findings.saved, report.since, now), _actions(findings.saved, None if everything else _FEW_ROWS)]
    if not report.total.responses:
        if report.total.priced:
            return _paragraphs([f"No billed responses were found{since}.", _copied(detail, report), *savings, problems])
        return _paragraphs(["Spend is unknown: nothing could be read.", problems])

    most = None if everything else _ROWS
    total = _total(report, since)
    if detail:
        blocks = [f"{total}\n{_one_session(report.by_session)}", _copied(detail, report)]
        blocks += [_prompts(detail, most), _items(detail, None if everything else _FEW_ROWS)]
    elif everything:
        blocks = [total, _sessions(report, most)]
    else:
        blocks = [f"{total}\n{_largest_parts(report)}", _sessions(report, most)]
    blocks += [_changes(findings), *savings, _causes(report, None if everything else _FEW_ROWS)]
    if everything:
        return _paragraphs([*blocks, *_breakdowns(findings), problems, words.API_EQUIVALENT])
    return _paragraphs([*blocks, problems, _footer(report)])


def _breakdowns(findings: Findings) -> list[str]:
    report = findings.report
    subagents = {kind or "type not recorded": line for kind, line in report.subagents.items()}
    return [
        _unlogged(report),
        _token_classes(report.total),
        _table("Spend by model", _spend(report.by("model"))),
        _table("Spend by subagent type (part of the total)", _spend(subagents)),
        _table("Spend by project", _spend(report.by("project"))),
        _table("Spend by day, latest first", _spend(report.by("day"))[::-1]),
        _restarts(report.restarts),
        _compactions(report.compactions),
        _tiers(findings.verdict),
    ]


def _largest_parts(report: Report) -> str:
    lines = []
    models = {model: words.clip(model.removeprefix("claude-"), 18) for model in report.by("model")}
    for column, names in (("model", models), ("project", _project_names(report))):
        groups = list(report.by(column).items())
        parts = [f"{names[name]} {_cost(line)}" for name, line in groups[:_FEW_ROWS]]
        if len(groups) > _FEW_ROWS:
            parts.append(f"{len(groups) - _FEW_ROWS:,} more")
        lines.append(f"  by {column}: {', '.join(parts)}")
    return "\n".join(lines)


def _footer(report: Report) -> str:
    lines = [words.API_EQUIVALENT, "--all lists every row, and adds the spend by day, subagent and kind of token."]
    if report.unlogged:
        lines.insert(0, f"Not in that total: requests that Claude Code does not record, {_about(report.unlogged_usd)}.")
    return "\n".join(lines)


def _paragraphs(blocks: list[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def _changes(findings: Findings) -> str:
    verdict = findings.verdict
    lines = []
    if verdict.chosen:
        best = verdict.recommended
        note = f" {output.currency(verdict)}" if best and verdict.billing == "plan" else ""
        lines.append(_wrapped(output.conclusion(verdict) + note, "  "))
        if best:
            lines.append(f"    session-advisor tune --apply {best.changes.name}")
    for habit in remedies.habits(findings):
        lines.append(_wrapped(f"{habit.advice} That would have {saved_or_lost(habit.saving_usd)}.", "  "))
    if not verdict.chosen:
        lines.append("  Settings govern all your sessions, so `session-advisor tune` weighs them on all.")
    return "\n".join(["What to change", *lines])


def _total(report: Report, since: str) -> str:
    total = report.total
    counts = f"{words.count(report.sessions, 'session')} and {words.count(total.responses, 'response')}"
    return f"Spent: {_cost(total)} in {counts}{since}"


def _sessions(report: Report, most: int | None) -> str:
    joined = conversations.dearest_first(report.by_session)
    names = _project_names(report)
    rows: list[tuple[str, ...]] = []
    for each in joined[:most]:
        whole = each.whole
        title = words.one_line(whole.read_title() or "", 28)
        rows.append(
            (
                _cost(whole.spend),
                whole.session[:8],
                _when(whole.last_at)[:10],
                names[whole.project],
                title,
                _main_cause(whole),
            )
        )
        if len(each.parts) > 1:
            parts = ", ".join(f"{part.session[:8]} {_cost(part.spend)}" for part in each.parts)
            rows.append(("", f"in parts, through undo or handoff: {parts}"))
    head = ("cost", "id", "date", "project", "title", "mostly")
    heading = "Dearest sessions; `report ID` shows the prompts of one"
    return _table(heading, rows, alignments="><<<<<", head=head, hidden=len(joined) - len(joined[:most]))


def _project_names(report: Report) -> dict[str, str]:
    """A short name for each project. Of two folders with one name, each gets the nearest folder that differs."""
    alike: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for project in {line.project for line in report.lines} | {each.project for each in report.by_session}:
        folders = re.split(r"[\\/]+", project.rstrip("\\/"))
        alike[folders[-1]][project] = folders
    names = {}
    for name, projects in alike.items():
        for project, folders in projects.items():
            names[project] = words.clip(name, _PROJECT_WIDTH)
            others = [each for other, each in projects.items() if other != project]
            for depth in range(2, len(folders) + 1):
                if others and all(each[-depth:] != folders[-depth:] for each in others):
                    between = "/" if depth == 2 else "/…/"
                    names[project] = words.clip(folders[-depth], _PROJECT_WIDTH) + between + names[project]
                    break
    return names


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
    if prompt.loops:
        notes.append(prompt.loop_note)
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
        return f"What session-advisor saved: nothing {period}, as it made no move, ping or stop."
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
            _net(each),
            str(each.requests),
            each.note,
        )
        for each in account.entries
    ]
    head = ("when", "session", "what", "paid", "net", "requests after", "outcome")
    title = "What session-advisor did, latest first (paid is measured; net is estimated)"
    return _table(title, rows, most, alignments="<<<><><", head=head)


def _net(entry: AccountEntry) -> str:
    if entry.net_usd is None:
        return "unknown"
    if entry.net_usd == 0:
        return "nothing"
    return saved_or_lost(entry.net_usd) + ("" if entry.is_settled else " so far")


def _unlogged(report: Report) -> str:
    rows = [
        (_UNLOGGED_NAMES.get(each.kind, each.kind), words.count(each.requests, "request"), _about(each.estimated_usd))
        for each in report.unlogged
    ]
    return _table("Not in that total: requests whose cost Claude Code does not record (estimated)", rows)


def _causes(report: Report, most: int | None) -> str:
    causes = report.causes[:most]
    if not causes:
        return ""
    rows = [
        (cache_loss_causes.meaning(each.cause), words.count(each.count, "time"), words.usd(each.extra_usd))
        for each in causes
    ]
    lines = ["Why the cache was lost, what that added, and what to do"]
    for cause, row in zip(causes, text_table.lines(rows, "<>>"), strict=True):
        lines.append(f"  {row}")
        lines.append(_wrapped(cause.remedy, "      "))
    if len(causes) < len(report.causes):
        lines.append(f"  and {len(report.causes) - len(causes)} more")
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


def _restarts(restarts: Sequence[Restart]) -> str:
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
    return _table("Each time the cache was lost, dearest first", rows, alignments="<<<>>>", head=head)


def _compactions(compactions: Sequence[PricedCompaction]) -> str:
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
    table = _table("Compactions, latest first", rows, alignments="<<<<>>>", head=head)
    if any(each.estimated_usd is not None for each in compactions):
        return f"{table}\n  ~ Not logged by that version of Claude Code: estimated, and not in the total."
    return table


def _compaction_cost(compaction: PricedCompaction) -> str:
    if compaction.usd is None and compaction.estimated_usd is None:
        return "unknown" if compaction.is_logged else "not logged"
    if compaction.estimated_usd is None:
        return words.usd(compaction.usd)
    return f"~{words.usd(compaction.estimated_usd)}"


def _tiers(verdict: Verdict) -> str:
    if not verdict.tiers:
        return ""
    lines = ["Cache lifetime"]
    for tier in verdict.tiers:
        used, other = _LIFETIMES[tier.tier]
        requests = words.count(tier.requests, "request")
        verb = "saved" if tier.other_tier_saves_usd > 0 else "added"
        amount = _about(abs(tier.other_tier_saves_usd))
        lines.append(_wrapped(f"{requests} used the {used} cache; the {other} one would have {verb} {amount}.", "  "))
    lines.append(f"  {output.currency(verdict)}")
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
        lines.append(f"and {hidden:,} more")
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
