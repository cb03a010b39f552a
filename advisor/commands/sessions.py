"""List the live sessions, by money at risk and deadline.

With --since, also list the sessions that have ended: what each costs to resume, the cheapest safe way back, and the
command to copy.
"""

import argparse
import time

from advisor import config, text_table, words
from advisor.advice import phrases, status_json
from advisor.claude.sessions import running_sessions
from advisor.commands import options
from advisor.history import forks, workers
from advisor.history.ended import PastSession, ended_since
from advisor.history.forks import Share
from advisor.history.library import Library
from advisor.live.board import Board, BoardEntry
from advisor.moves.carry_on import CONTINUE

_HEADINGS = ("id", "at risk", "cache", "context", "move", "state", "session")
_ALIGNMENTS = "<><><<<"
_ENDED_HEADINGS = ("id", "ended", "context", "resume", "best way back", "session")
_ENDED_ALIGNMENTS = "<<>><<"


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
    ended: list[PastSession] = []
    shares: dict[str, Share] = {}
    if arguments.since is not None:
        ended = list(ended_since(setup, arguments.since, now, problems))
        ended.sort(key=lambda each: -each.ended_at)
        shares = _shares(setup, arguments.since)

    if arguments.json:
        listed = [*map(_json, entries), *(_ended_json(past, shares) for past in ended)]
        options.print_json({"sessions": listed, "problems": problems})
        return 0
    if entries:
        rows = [_cells(entry, now) for entry in entries]
        print("\n".join(text_table.lines([_HEADINGS, *rows], _ALIGNMENTS)))
    else:
        print(f"No session with a transcript is running under {root}.")
    if arguments.since is not None:
        print(f"\n{_ended_text(ended, shares)}")
    elif not entries:
        print("To list the sessions that have ended, add --since yesterday.")
    options.warn(*problems)
    return 0


def _shares(setup: config.Setup, since: float) -> dict[str, Share]:
    """A continuation is written after its original, so the older sessions need not be read to find it."""
    with workers.progress_bar() as progress:
        library = Library(setup, progress)
        return forks.shares(library.read(library.all_sessions(since)), library.prices_of)


def _json(entry: BoardEntry) -> dict[str, object]:
    own = {"busy": entry.busy, "at_risk_usd": words.dollars(entry.at_risk_usd), "partial": False}
    resume = {"ended_at": None, "resume_usd": words.dollars(entry.advice.prices[CONTINUE].usd), "way_back": None}
    return status_json.essentials(entry.advice) | own | resume | {"continued_in": None}


def _ended_json(past: PastSession, shares: dict[str, Share]) -> dict[str, object]:
    share = shares.get(past.advice.session.id)
    at_risk_usd = BoardEntry(past.advice, busy=False).at_risk_usd
    way_back = {
        "move": past.move.key,
        "usd": words.dollars(past.way_back_usd),
        "command": past.command,
        "then_type": past.then_type,
        "why": past.why,
    }
    return status_json.essentials(past.advice) | {
        "busy": False,
        "at_risk_usd": words.dollars(at_risk_usd),
        "partial": False,
        "ended_at": words.iso(past.ended_at),
        "resume_usd": words.dollars(past.resume_usd),
        "way_back": way_back,
        "continued_in": share.continued_in if share else None,
    }


def _ended_text(ended: list[PastSession], shares: dict[str, Share]) -> str:
    if not ended:
        return "No session has ended since then."
    heading, *rows = text_table.lines([_ENDED_HEADINGS, *map(_ended_cells, ended)], _ENDED_ALIGNMENTS)
    lines = ["Ended sessions, latest first. Each price runs through your first prompt.", heading]
    for row, past in zip(rows, ended, strict=True):
        lines.append(row)
        share = shares.get(past.advice.session.id)
        if share and share.continued_in:
            lines.append(f"    It was {share.kinship}, which has all of it and more. Resume that one instead.")
            continue
        if share and share.kinship:
            lines.append(f"    It {share.kinship}.")
        if past.why:
            lines.append(f"    {past.why}")
        lines.append(f"    {past.command}")
        if past.then_type:
            lines.append(f"    then type: {past.then_type}")
    return "\n".join(lines)


def _ended_cells(past: PastSession) -> tuple[str, ...]:
    session = past.advice.session
    ended_at = time.strftime("%Y-%m-%d %H:%M", time.localtime(past.ended_at))
    context = words.tokens(past.advice.inputs.context)
    name = words.clip(session.name, 40)
    if session.title and session.home:
        name += f" ({words.clip(words.file_name(session.home), 24)})"
    return words.one_line(session.id[:8]), ended_at, context, words.usd(past.resume_usd), past.way_back, name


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
