"""List the live sessions, by money at risk and deadline.

With --since, also list the sessions that have ended: what each costs to resume, the best way back, and the
command to copy.
"""

import argparse
import time

from advisor import config
from advisor.claude.sessions import running_sessions
from advisor.commands import options
from advisor.history import workers
from advisor.history.library import Library
from advisor.live import session_list
from advisor.live.board import Board


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for programs")
    options.add_since(parser, "also list the sessions that ended since then")
    parser.add_argument("--away", type=options.minutes, metavar="MINUTES", help="advise for this absence")


def run(arguments: argparse.Namespace) -> int:
    root = arguments.root
    setup = config.load(root)
    now = time.time()
    board = Board(root, setup)
    for _ in board.sweep(running_sessions.running(root), now, options.away_until(arguments.away, now)):
        pass  # The board reads the sessions step by step, and this command waits for all the steps.
    entries = board.rows()
    problems = list(board.problems)
    if setup.problem:
        problems.insert(0, setup.problem)
    ended = None
    if arguments.since is not None:
        with workers.progress_bar() as progress:
            ended = session_list.ended_since(Library(setup, progress), arguments.since, now, problems)

    if arguments.json:
        options.print_json({"sessions": session_list.as_json(entries, ended or []), "problems": problems})
        return 0
    print(session_list.as_text(entries, ended, root, now))
    options.warn(*problems)
    return 0
