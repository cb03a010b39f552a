"""List the live sessions, by money at risk and deadline."""

import argparse
import time

from advisor import config, text_table, words
from advisor.advice import phrases
from advisor.client import running_sessions
from advisor.commands import options, status_json
from advisor.live.board import Board, BoardEntry

_HEADINGS = ("id", "at risk", "cache", "context", "move", "state", "session")
_ALIGNMENTS = "<><><<<"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for programs")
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

    if arguments.json:
        options.print_json({"sessions": [_json(entry) for entry in entries], "problems": problems})
        return 0
    if entries:
        rows = [_cells(entry, now) for entry in entries]
        print("\n".join(text_table.lines([_HEADINGS, *rows], _ALIGNMENTS)))
    else:
        print(f"No session with a transcript is running under {root}.")
    options.warn(*problems)
    return 0


def _json(entry: BoardEntry) -> dict[str, object]:
    own = {"busy": entry.busy, "at_risk_usd": words.dollars(entry.at_risk_usd), "partial": False}
    return status_json.essentials(entry.advice) | own


def _cells(entry: BoardEntry, now: float) -> tuple[str, ...]:
    session = entry.advice.session
    inputs = entry.advice.inputs
    chosen = entry.advice.recommendation
    short_id = words.one_line(session.id[:8])
    risk = words.usd(entry.at_risk_usd) if inputs.cache.is_warm else "-"
    move = "switch back" if chosen.undo else chosen.move.name
    name = words.clip(session.name, 40)
    if session.branch:
        name += f" ({words.clip(session.branch, 24)})"
    return short_id, risk, phrases.cache(inputs, now), phrases.context(inputs), move, entry.state, name
