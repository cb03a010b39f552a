"""Show where the money went, what to change, and what session-advisor saved.

With no argument it ranks your sessions by cost. Name one session to see what each of its prompts cost, and which tool
results cost most to carry. For this week's savings, use --since 7d.
"""

import argparse
import sys
import time
from pathlib import Path

from advisor import config
from advisor.claude.sessions import claude_folders
from advisor.commands import options
from advisor.history import workers
from advisor.history.account import account
from advisor.history.library import Library
from advisor.history.report import as_json_or_csv, as_text, build, session_detail


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        help="a session's id, a project's folder or a folder of transcripts (default: all)",
    )
    options.add_since(parser, "count only what was spent since then")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--all", action="store_true", help="list every row of each table")
    form.add_argument("--json", action="store_true", help="everything, for programs")
    form.add_argument("--csv", action="store_true", help="a row for each day, project and model")


def run(arguments: argparse.Namespace) -> int:
    setup = config.load(arguments.root)
    since = arguments.since
    detail = None
    with workers.progress_bar() as progress:
        library = Library(setup, progress)
        found = library.named(arguments.folder, since) if arguments.folder else library.all_sessions(since)
        if isinstance(found, Path):
            report, detail = session_detail.report(found, library, since)
            session_ids = {found.stem}
        else:
            report = build.of_sessions(library, found, since)
            report.problems.extend(claude_folders.problems(setup))
            session_ids = {files.path.stem for files in found}
    if setup.problem:
        report.problems.insert(0, setup.problem)

    if arguments.csv:
        as_json_or_csv.write_csv(report, sys.stdout)
        options.warn(*report.problems)
        return 0
    now = time.time()
    saved = account.since(setup, since or 0, now, only=session_ids if arguments.folder else None)
    if arguments.json:
        options.print_json(as_json_or_csv.as_json(report, detail, saved))
    else:
        print(as_text.render(report, detail, saved, now, arguments.all))
    return 0
