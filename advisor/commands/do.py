"""Carry out a move in a live session, through the plugin. `warm` pings the cache once.

Exits with 0 once it is done, or with 1 and the reason. Nothing is left waiting to run later.
"""

import argparse
import time
from pathlib import Path

from advisor import locations, storage, words
from advisor.acting import orders
from advisor.advice.advice import Advice
from advisor.advice.loading import quick_advice
from advisor.client import discovery, registry
from advisor.client.projects import Project
from advisor.commands import options
from advisor.errors import AdvisorError
from advisor.moves.compact import COMPACT

_MOVES = {deed: move for move, deed in orders.DEEDS.items()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("move", choices=_MOVES)
    parser.add_argument(
        "transcript", nargs="?", help="a transcript's path or a session's id (default: this folder's one live session)"
    )


def run(arguments: argparse.Namespace) -> int:
    root, move = arguments.root, _MOVES[arguments.move]
    path = discovery.named(root, arguments.transcript) if arguments.transcript else _only_live_session(root)
    setup = options.setup(root).for_transcript(path)
    advice = quick_advice(path, time.time(), setup)
    options.warn(setup.problem)
    if not orders.is_connected(advice.session.id, time.time()):
        raise AdvisorError(orders.NOT_CONNECTED)
    if move is COMPACT:
        _refuse_once_if_cold(advice)
    outcome = orders.carry_out(advice, move, setup)
    if outcome.fell_short:
        raise AdvisorError(outcome.text)
    target = advice.target if arguments.move == "rewind" else None
    print(f'{outcome.text} It is back before "{words.clip(target.prompt, 60)}".' if target else outcome.text)
    return 0


def _only_live_session(root: Path) -> Path:
    project, live = Project(root, Path.cwd()), registry.running(root)
    here = [client for client in live if discovery.runs_in(root, client, project)]
    if not here:
        raise AdvisorError("No session is live in this folder. Name one; `session-advisor sessions` lists them.")
    if len(here) > 1:
        ids = ", ".join(client.session_id[:8] for client in here)
        raise AdvisorError(f"{len(here)} sessions are live in this folder. Name one: {ids}.")
    path = discovery.of_client(root, here[0], live)
    if path is None:
        raise AdvisorError("The session in this folder has had no prompt yet.")
    return path


def _refuse_once_if_cold(advice: Advice) -> None:
    inputs, compact = advice.inputs, advice.prices[COMPACT]
    if not inputs.cache.lost_history or compact.unavailable:
        return
    spell = f"do-{advice.session.id[:40]}-{inputs.reading.touched or 0:.0f}"
    if storage.claim(locations.state_file("stopped", spell).with_suffix("")):
        raise AdvisorError(
            f"The cache is cold ({inputs.cache.reason}). Compacting costs about {words.usd(compact.usd)} now; "
            f"warm it would be {words.usd(compact.usd_warm)}. Run this again to go ahead."
        )
