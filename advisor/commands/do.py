"""Carry out a move in a live session, through the plugin. `warm` pings the cache once.

`undo` brings back the conversation as it was before the latest trim, compaction, handoff, clear or rewind.

Exits with 0 once it is done, or with 1 and the reason. Nothing is left waiting to run later.
"""

import argparse
import time
from pathlib import Path

from advisor import words
from advisor.acting import guard, offer, perform
from advisor.acting.offer import UNDO, Offer
from advisor.advice.from_files import quick_advice
from advisor.claude.sessions import find_session, running_sessions
from advisor.claude.sessions.projects import Project
from advisor.commands import options
from advisor.errors import AdvisorError
from advisor.keep_warm import pings
from advisor.moves.registry import BY_VERB
from advisor.plugin_link import orders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("move", choices=[*BY_VERB, UNDO])
    parser.add_argument("--yes", "-y", action="store_true", help="undo without asking, even if that leaves work behind")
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
    advice = quick_advice(path, time.time(), setup)
    orders.require_plugin(advice, time.time())
    if arguments.move == "warm":
        print(pings.send_one(advice, setup).text)
        return 0

    offered = offer.of(advice, arguments.move, setup)
    _require_consent(offered, arguments.yes)
    result = perform.perform(offered, setup)
    if isinstance(result, Offer):
        raise AdvisorError(result.change)
    print(result.text)
    if arguments.move == "rewind" and advice.target:
        dropped = words.count(advice.target.prompts_dropped, "prompt")
        print(f'It dropped {dropped}, and is back before "{words.clip(advice.target.prompt, 60)}".')
    return 0


def _require_consent(offered: Offer, has_agreed: bool) -> None:
    """Naming the move is consent enough, unless it costs or drops more than the user may think."""
    if offered.verb == "compact":
        guard.refuse_cold_order_once(offered.advice)
    if offered.undo_plan:
        print(offered.text, flush=True)
        if offered.undo_plan.leaves_work_behind and not (has_agreed or options.confirm("Undo?")):
            raise AdvisorError("Nothing was undone. --yes skips the question.")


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
