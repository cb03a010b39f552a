"""Show where the money went, what to change, and what session-advisor saved.

With no argument it ranks your sessions by cost. Name one session to see what each of its prompts cost, and which tool
results cost most to carry. For this week's savings, use --since 7d.
"""

import argparse
import sys
import time

from advisor import config
from advisor.commands import options
from advisor.history import workers
from advisor.history.library import Library
from advisor.history.report import as_json_or_csv, as_text, findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        help="a session's id, a project's folder or a folder of transcripts (default: all)",
    )
    options.add_since(parser, "count only what was spent since then")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--all", action="store_true", help="show every table, with all its rows")
    form.add_argument("--json", action="store_true", help="everything, for programs")
    form.add_argument("--csv", action="store_true", help="a row for each day, project and model")


def run(arguments: argparse.Namespace) -> int:
    setup = config.load(arguments.root)
    now = time.time()
    if arguments.csv:
        with workers.progress_bar() as progress:
            report = findings.spend(Library(setup, progress), arguments.folder, arguments.since)
        as_json_or_csv.write_csv(report, sys.stdout)
        options.warn(*report.problems)
        return 0

    with workers.progress_bar() as progress:
        found = findings.gather(Library(setup, progress), arguments.folder, arguments.since, now)
    if arguments.json:
        options.print_json(as_json_or_csv.as_json(found))
    else:
        print(as_text.render(found, now, arguments.all))
    return 0
