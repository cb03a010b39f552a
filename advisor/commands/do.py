"""Carry out a move in a live session, through the plugin. `warm` pings the cache once.

`undo` brings back the conversation as it was before the latest trim, compaction, handoff, clear or rewind.

Exits with 0 once it is done, or with 1 and the reason. Nothing is left waiting to run later.
"""

import argparse
import time
from pathlib import Path

from advisor import locations, storage, words
from advisor.acting import orders, undo
from advisor.advice.advice import Advice
from advisor.advice.from_files import quick_advice
from advisor.claude.sessions import find_session, running_sessions
from advisor.claude.sessions.projects import Project
from advisor.commands import options
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.moves.compact import COMPACT
from advisor.moves.move import Move
from advisor.moves.registry import BY_VERB
from advisor.moves.rewind import REWIND


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("move", choices=[*BY_VERB, "undo"])
    parser.add_argument(
        "--yes", "-y", action="store_true", help="undo without asking, even if that leaves prompts behind"
    )
    parser.add_argument(
        "transcript", nargs="?", help="a transcript's path or a session's id (default: this folder's one live session)"
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.transcript:
        path = find_session.named(arguments.root, arguments.transcript)
    else:
        path = _only_live_session(arguments.root)
    setup = options.setup(arguments.root).for_transcript(path)
    options.warn(setup.problem)
    if arguments.move == "undo":
        _undo(path, setup, arguments.yes)
    else:
        _make_move(path, setup, BY_VERB[arguments.move])
    return 0


def _undo(path: Path, setup: Setup, agreed: bool) -> None:
    offer = undo.offer(path, setup, time.time())
    orders.require_plugin(offer.advice, time.time())
    print(" ".join(offer.paragraphs), flush=True)
    if offer.leaves_work_behind and not (agreed or options.confirm("Undo?")):
        raise AdvisorError("Nothing was undone. --yes skips the question.")
    print(undo.carry_out(offer, setup))


def _make_move(path: Path, setup: Setup, move: Move) -> None:
    advice = quick_advice(path, time.time(), setup)
    orders.require_plugin(advice, time.time())
    if move is COMPACT:
        _refuse_once_if_cold(advice)
    outcome = orders.carry_out(advice, move, setup)
    if outcome.fell_short:
        raise AdvisorError(outcome.text)

    if move is REWIND and advice.target:
        dropped = words.count(advice.target.prompts_dropped, "prompt")
        print(f'{outcome.text} It dropped {dropped}, and is back before "{words.clip(advice.target.prompt, 60)}".')
    else:
        print(outcome.text)


def _only_live_session(root: Path) -> Path:
    project = Project(root, Path.cwd())
    live = running_sessions.running(root)
    clients = {client.session_id: client for client in live if find_session.runs_in(root, client, project)}
    if not clients:
        raise AdvisorError("No session is live in this folder. Name one; `session-advisor sessions` lists them.")
    if len(clients) > 1:
        ids = ", ".join(session_id[:8] for session_id in clients)
        raise AdvisorError(f"{len(clients)} sessions are live in this folder. Name one: {ids}.")
    (client,) = clients.values()
    path = find_session.of_client(root, client, live)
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
