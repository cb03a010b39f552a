"""Show what to change and where the money went, in one session, one project or all history."""

import argparse
import sys
from pathlib import Path

from advisor import config
from advisor.commands import options
from advisor.report import as_json_or_csv, as_text, build, find_transcripts, read_sessions
from advisor.report.session_figures import digest, without_inherited


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", help="a project's folder, a folder of transcripts, or one session (default: all history)"
    )
    options.add_since(parser, "count only what was spent since then")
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
