"""Show what to change and where the money went, in one session, one project or all history."""

import argparse
import re
import sys
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from advisor import config
from advisor.commands import options
from advisor.report import build, reading, sources, text
from advisor.report.digest import digest, without_inherited

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}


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
    unlisted: list[str] = []
    found = sources.find(arguments.root, arguments.folder, unlisted)
    if isinstance(found, Path):
        setup = setup.for_transcript(found)
        report = build.build([without_inherited(digest(found, setup.price_table))], setup.price_table, arguments.since)
    else:
        report = reading.report(found, unlisted, setup.price_table, arguments.since, show_progress=sys.stderr.isatty())
    if setup.problem:
        report.problems.insert(0, setup.problem)
    if arguments.json:
        options.print_json(build.as_json(report))
    elif arguments.csv:
        build.write_csv(report, sys.stdout)
        options.warn(*report.problems)
    else:
        print(text.render(report, arguments.all))
    return 0


def _since(given: str) -> float:
    """Dates, and times with no zone, are local, like the report's days."""
    word = given.strip().lower()
    if word in ("today", "yesterday"):
        return datetime.combine(date.today() - timedelta(days=word == "yesterday"), time()).timestamp()
    try:
        if ago := re.fullmatch(r"(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?", word):
            return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).timestamp()
        if day := re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)", word):
            return datetime(int(day[1]), int(day[2]), int(day[3])).timestamp()
        return datetime.fromisoformat(word.upper()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise argparse.ArgumentTypeError(
            "give a date with the year first (2026-12-01), today, or an age (7d)"
        ) from None
