"""Shortens whole sessions for a reader to mark the real dead ends in. The key says where our rule saw one."""

from pathlib import Path

from advisor import words
from advisor.claude.transcript import events
from advisor.config import Setup
from advisor.session.session import Session
from scripts import corpus
from scripts.reading.sheet import Sheet

_LEAST_PROMPTS = 3
_PROMPT_CHARS = 500
_REPLY_CHARS = 300


def sheet(path: Path) -> Sheet | None:
    """The engine is asked as each turn ends. The key lists the numbers of the turns at which the rule fired."""
    setup = Setup()
    turns: list[str] = []
    fired_at: list[str] = []

    def close_the_turn(session: Session, at: float) -> None:
        turns[-1] += _claudes_part(session)
        advice = corpus.advice_at(session, at, setup)
        if any(finding.rule == "dead-end" for finding in advice.findings):
            fired_at.append(str(len(turns)))

    session = None
    for _, entry, session in corpus.walk(path, setup):
        if not isinstance(entry.event, events.Prompt):
            continue
        if turns:
            close_the_turn(session, entry.at or 0)
        turns.append(f"{len(turns) + 1}. USER: {words.one_line(entry.event.text, _PROMPT_CHARS)}")
    if session is None or len(turns) < _LEAST_PROMPTS:
        return None
    close_the_turn(session, session.last_activity or 0)
    return Sheet(files={"session.md": "\n\n".join(turns)}, key={"session": path.stem, "raised": " ".join(fired_at)})


def _claudes_part(session: Session) -> str:
    turn = session.work.turn
    edited = words.some([words.file_name(each) for each in turn.edited]) or "nothing"
    if turn.committed:
        edited += ", and committed"
    return f"\nCLAUDE (edited {edited}): {words.one_line(turn.latest('reply'), _REPLY_CHARS)}"
