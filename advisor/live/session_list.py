"""What `sessions` prints: the live sessions, and those that have ended."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from advisor import text_table, words
from advisor.advice import phrases, status_json
from advisor.history import ended, forks, workers
from advisor.history.ended import Candidate, PastSession
from advisor.history.forks import Share
from advisor.history.library import Library
from advisor.live.board import BoardEntry
from advisor.moves.carry_on import CONTINUE

_HEADINGS = ("id", "at risk", "cache", "context", "move", "state", "session")
_ALIGNMENTS = "<><><<<"
_ENDED_HEADINGS = ("id", "ended", "context", "resume", "best way back", "session")
_ENDED_ALIGNMENTS = "<<>><<"


class EndedRow(Struct, frozen=True):
    """All that is printed of an ended session. Its advice is large, and a long list must not keep it."""

    ended_at: float
    cells: tuple[str, ...]
    notes: list[str]
    fields: dict[str, object]


def ended_since(library: Library, since: float, now: float, problems: list[str]) -> list[EndedRow]:
    """Latest first."""
    sessions = library.all_sessions(since)
    # A continuation is written after its original, so the older sessions need not be read to find it.
    shares = forks.shares(library.read(sessions), library.prices_of)
    tasks = [(each, shares.get(each.path.stem), now) for each in ended.candidates(library, sessions)]
    progress = library.progress_for(sessions)
    rows = []
    for done, (row, own_problems) in enumerate(workers.results(_row, tasks, progress is not None), start=1):
        problems += own_problems
        if row and row.ended_at >= since:
            rows.append(row)
        if progress:
            progress("Pricing sessions", done, len(tasks))
    return sorted(rows, key=lambda row: -row.ended_at)


def _row(task: tuple[Candidate, Share | None, float]) -> tuple[EndedRow | None, list[str]]:
    candidate, share, now = task
    problems: list[str] = []
    past = next(ended.read([candidate], now, problems), None)
    if past is None:
        return None, problems
    return EndedRow(past.ended_at, _ended_cells(past), _notes(past, share), _ended_json(past, share)), problems


def as_json(live: Sequence[BoardEntry], past: Sequence[EndedRow]) -> list[dict[str, object]]:
    return [*map(_json, live), *(row.fields for row in past)]


def as_text(live: Sequence[BoardEntry], past: Sequence[EndedRow] | None, root: Path, now: float) -> str:
    """`past` is None if ended sessions were not asked for."""
    lines = [f"No session with a transcript is running under {root}."]
    if live:
        lines = text_table.lines([_HEADINGS, *(_cells(entry, now) for entry in live)], _ALIGNMENTS)
    if past is not None:
        lines += ["", *_ended_lines(past)]
    elif not live:
        lines.append("To list the sessions that have ended, add --since yesterday.")
    return "\n".join(lines)


def _ended_lines(past: Sequence[EndedRow]) -> list[str]:
    if not past:
        return ["No session has ended since then."]
    heading, *table = text_table.lines([_ENDED_HEADINGS, *(row.cells for row in past)], _ENDED_ALIGNMENTS)
    lines = ["Ended sessions, latest first. Each price runs through your first prompt.", heading]
    for line, row in zip(table, past, strict=True):
        lines += [line, *(f"    {note}" for note in row.notes)]
    return lines


def _notes(past: PastSession, share: Share | None) -> list[str]:
    if share and share.continued_in:
        return [f"It was {share.kinship}, which has all of it and more. Resume that one instead."]
    notes = []
    if share and share.kinship:
        notes.append(f"It {share.kinship}.")
    if past.why:
        notes.append(past.why)
    notes.append(past.command)
    if past.then_type:
        notes.append(f"then type: {past.then_type}")
    return notes


def _json(entry: BoardEntry) -> dict[str, object]:
    own = {"busy": entry.busy, "at_risk_usd": words.dollars(entry.at_risk_usd), "partial": False}
    resume = {"ended_at": None, "resume_usd": words.dollars(entry.advice.prices[CONTINUE].usd), "way_back": None}
    return status_json.essentials(entry.advice) | own | resume | {"continued_in": None}


def _ended_json(past: PastSession, share: Share | None) -> dict[str, object]:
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
    short_id = words.one_line(session.id[:8])
    risk = words.usd(entry.at_risk_usd) if inputs.cache.is_warm else "-"
    move = phrases.short_advice(entry.advice)
    name = words.clip(session.name, 40)
    if session.branch:
        name += f" ({words.clip(session.branch, 24)})"
    return short_id, risk, phrases.cache_of(entry.advice, now), phrases.context(inputs), move, entry.state, name
