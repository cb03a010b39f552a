"""Writes the report as JSON or CSV. Both forms are public, and docs/json.md describes them."""

import csv
import os
from typing import TextIO

from msgspec import Struct
from msgspec.structs import asdict, astuple

from advisor import words
from advisor.history.account.account_entries import Account
from advisor.history.report import remedies
from advisor.history.report.build import Report
from advisor.history.report.findings import Findings
from advisor.history.report.item_costs import ItemCost
from advisor.history.report.prompt_costs import PromptCost
from advisor.history.report.session_totals import SessionSpend
from advisor.history.report.spend_totals import CLASSES, SpendLine


def as_json(findings: Findings) -> dict[str, object]:
    report = findings.report
    detail = findings.detail
    habits = [*remedies.set_up(findings.verdict), *remedies.habits(findings)]
    return {
        "since": words.iso(report.since),
        "totals": _totals(report),
        "by_session": [_session(each) for each in report.by_session],
        "by_prompt": [_prompt(number, each) for number, each in detail.prompts.items()] if detail else None,
        "by_item": [_item(each, detail.home) for each in detail.items] if detail else None,
        "copied_usd": words.dollars(detail.copied_usd) if detail else None,
        "saved": _saved(findings.saved),
        "by_model": _spend_by(report, "model"),
        "by_project": _spend_by(report, "project"),
        "by_day": _spend_by(report, "day"),
        "by_subagent_type": [{"subagent_type": kind, **_figures(line)} for kind, line in report.subagents.items()],
        "unlogged": {
            "estimated_usd": words.dollars(report.unlogged_usd),
            "by_kind": [_json_object(each) for each in report.unlogged],
        },
        "causes": [_json_object(each) for each in report.causes],
        "restarts": [_json_object(each) for each in report.restarts],
        "compactions": [_json_object(each) for each in report.compactions],
        "tiers": [_json_object(each) for each in findings.verdict.tiers],
        "habits": [_json_object(each) for each in habits],
        "read_weight": findings.verdict.read_weight,
        "skipped_lines": report.skipped_lines,
        "problems": report.problems,
    }


def _totals(report: Report) -> dict[str, object]:
    total = report.total
    usd_by_class = None
    caching_saved_usd = None
    if total.priced:
        usd_by_class = {name: words.dollars(usd) for name, usd in zip(CLASSES, total.usd_by_class, strict=True)}
        caching_saved_usd = words.dollars(total.caching_saved_usd)
    return {
        "sessions": report.sessions,
        **_figures(total),
        "priced_usd": words.dollars(total.priced_usd),
        "usd_by_class": usd_by_class,
        "caching_saved_usd": caching_saved_usd,
    }


def _session(row: SessionSpend) -> dict[str, object]:
    return {
        "session": row.session,
        "path": os.fsdecode(row.path),
        "title": row.read_title(),
        "project": row.project,
        "first_at": words.iso(row.first_at),
        "last_at": words.iso(row.last_at),
        **_figures(row.spend),
        "priced_usd": words.dollars(row.spend.priced_usd),
        "main_cause": row.main_cause,
        "usd_by_cause": {cause: words.dollars(usd) for cause, usd in row.usd_by_cause.items()},
    }


def _prompt(number: int, prompt: PromptCost) -> dict[str, object]:
    return {
        "number": number,
        "prompt": prompt.text or None,
        "at": words.iso(prompt.at),
        "usd": words.dollars(prompt.usd),
        "priced_usd": words.dollars(prompt.priced_usd),
        "requests": prompt.requests,
        "context_added": prompt.context_added,
        "context_after": prompt.context_after,
        "cache_losses": [_json_object(each) for each in prompt.cache_losses],
        "loops": [{"call": each.label, "calls": each.calls, "usd": words.dollars(each.usd)} for each in prompt.loops],
        "resets": prompt.resets,
        "subagents": prompt.subagents,
        "subagent_usd": words.dollars(prompt.subagent_usd),
        "rewound": prompt.is_rewound,
        "inherited": prompt.is_inherited,
    }


def _item(cost: ItemCost, home: str) -> dict[str, object]:
    return {
        "name": cost.item.name(home, 200),
        "kind": cost.item.kind,
        "size": cost.item.size,
        "requests": cost.requests,
        "estimated_usd": words.dollars(cost.estimated_usd),
        "in_context": cost.is_in_context,
    }


def _saved(account: Account) -> dict[str, object]:
    entries = [
        {
            "kind": entry.kind,
            "session": entry.session,
            "at": words.iso(entry.at),
            "count": entry.count,
            "requests": entry.requests,
            "paid_usd": words.dollars(entry.paid_usd),
            "estimated_avoided_usd": words.dollars(entry.avoided_usd),
            "estimated_net_usd": words.dollars(entry.net_usd),
            "note": entry.note,
            "automatic": entry.is_automatic,
            "settled": entry.is_settled,
        }
        for entry in account.entries
    ]
    return {
        "paid_usd": words.dollars(account.paid_usd),
        "estimated_avoided_usd": None if account.unknown else words.dollars(account.avoided_usd),
        "estimated_net_usd": None if account.unknown else words.dollars(account.net_usd),
        "entries": entries,
    }


def _spend_by(report: Report, column: str) -> list[dict[str, object]]:
    return [{column: key, **_figures(line)} for key, line in report.by(column).items()]


def _figures(line: SpendLine) -> dict[str, object]:
    return {"responses": line.responses, "tokens": asdict(line.tokens), "usd": words.dollars(line.usd)}


def _json_object(record: Struct) -> dict[str, object]:
    fields = asdict(record)
    for name, value in fields.items():
        if name == "at":
            fields[name] = words.iso(value)
        elif isinstance(value, float):
            fields[name] = round(value, 6)
    return fields


def write_csv(report: Report, file: TextIO) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(("day", "project", "model", "responses", *CLASSES, "usd"))
    for line in report.lines:
        project = _escape_formula(line.project)
        model = _escape_formula(line.model)
        cost = "" if line.usd is None else f"{line.usd:.6f}"
        table.writerow((line.day, project, model, line.responses, *astuple(line.tokens), cost))


def _escape_formula(cell: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{cell}"
    return cell
