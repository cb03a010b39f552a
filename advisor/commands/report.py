"""Show what to change and where the money went, in one session, one project or all history."""

import argparse
import re
import sys
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from advisor import config
from advisor.commands import options
from advisor.report import as_json_or_csv, as_text, build, find_transcripts, read_sessions
from advisor.report.session_figures import digest, without_inherited

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", help="a project's folder, a folder of transcripts, or one session (default: all history)"
    )
    parser.add_argument("--since", type=_since, metavar="WHEN", help="2026-12-01, an ISO time, today, 12h, 7d or 4w")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--all", action="store_true", help="list every row, not the first ten of each table")
    form.add_argument("--json", action="store_true", help="everything, for programs")
    form.add_argument("--csv", action="store_true", help="a row for each day, project and model")


def run(arguments: argparse.Namespace) -> int:
    setup = config.load(arguments.root)
    search_problems: list[str] = []
    found = find_transcripts.find(arguments.root, arguments.folder, search_problems)
    if isinstance(found, Path):
        setup = setup.for_transcript(found)
        session = without_inherited(digest(found, setup.price_table))
        report = build.build([session], setup.price_table, arguments.since)
    else:
        report = read_sessions.report(
            found, search_problems, setup.price_table, arguments.since, show_progress=sys.stderr.isatty()
        )
    if setup.problem:
        report.problems.insert(0, setup.problem)
    if arguments.json:
        options.print_json(as_json_or_csv.as_json(report))
    elif arguments.csv:
        as_json_or_csv.write_csv(report, sys.stdout)
        options.warn(*report.problems)
    else:
        print(as_text.render(report, arguments.all))
    return 0


def _since(given: str) -> float:
    """Parses --since. A date, or a time with no zone, is in local time, as the report's days are."""
    word = given.strip().lower()
    if word == "today":
        return _midnight(date.today())
    if word == "yesterday":
        return _midnight(date.today() - timedelta(days=1))
    age = re.fullmatch(r"(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?", word)
    day = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", word)
    try:
        if age:
            count, unit = age.groups()
            return (datetime.now(UTC) - int(count) * _UNITS[unit]).timestamp()
        if day:
            return _midnight(date(int(day[1]), int(day[2]), int(day[3])))
        return datetime.fromisoformat(word.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        message = "give a date with the year first (2026-12-01), today, or an age (7d)"
        raise argparse.ArgumentTypeError(message) from None


def _midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()
