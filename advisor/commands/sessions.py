"""List the live sessions, by money at risk and deadline."""

import argparse
import time

from advisor import config, words
from advisor.advice import phrases
from advisor.client import running_sessions
from advisor.commands import options, status_json
from advisor.live.board import Board, BoardEntry


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="for programs")
    parser.add_argument("--away", type=options.minutes, metavar="MINUTES", help="advise for this absence")


def run(arguments: argparse.Namespace) -> int:
    root, setup, now = arguments.root, config.load(arguments.root), time.time()
    board = Board(root, setup)
    for _ in board.sweep(
        running_sessions.running(root), now, None if arguments.away is None else now + 60 * arguments.away
    ):
        pass
    rows, problems = board.rows(), [*filter(None, [setup.problem]), *board.problems]
    if arguments.json:
        options.print_json({"sessions": [_json(row) for row in rows], "problems": problems})
        return 0
    if rows:
        print(f"{'id':<10}{'at risk':>8}  {'cache':<16}{'context':>7}  {'move':<13}{'state':<18}session")
    print("\n".join(_text(row, now) for row in rows) or f"No session with a transcript is running under {root}.")
    options.warn(*problems)
    return 0


def _json(row: BoardEntry) -> dict[str, object]:
    own = {"busy": row.busy, "at_risk_usd": words.dollars(row.at_risk_usd), "partial": False}
    return status_json.essentials(row.advice) | own


def _text(row: BoardEntry, now: float) -> str:
    session, inputs = row.advice.session, row.advice.inputs
    risk = words.usd(row.at_risk_usd) if inputs.cache.is_warm else "-"
    name = words.clip(session.name, 40) + (f" ({words.clip(session.branch, 24)})" if session.branch else "")
    cache, context = phrases.cache(inputs, now), phrases.context(inputs)
    chosen = row.advice.recommendation
    move = "switch back" if chosen.undo else chosen.move.name
    return f"{words.one_line(session.id[:8]):<10}{risk:>8}  {cache:<16}{context:>7}  {move:<13}{row.state:<18}{name}"
