"""Whole sessions in short, for a reader to mark the real dead ends in. The key says where we raised one."""

from pathlib import Path

from advisor import words
from advisor.config import Setup
from advisor.transcript import events
from scripts import corpus

_LEAST_PROMPTS = 3
_PROMPT_CHARS, _REPLY_CHARS = 500, 300


def sheet(path: Path) -> tuple[dict[str, str], dict[str, str]] | None:
    """We are asked as each turn ends, so a number in the key is that of the prompt that began the turn."""
    setup, lines, raised, session = Setup(), list[str](), list[str](), None

    def close_the_turn(at: float) -> None:
        if session and lines:
            turn, advice = session.work.turn, corpus.advice_at(session, at, setup)
            edited = words.some([words.file_name(each) for each in turn.edited]) or "nothing"
            committed = ", and committed" if turn.committed else ""
            lines[-1] += f"\nCLAUDE (edited {edited}{committed}): {words.one_line(turn.latest('reply'), _REPLY_CHARS)}"
            if any(finding.rule == "dead-end" for finding in advice.findings):
                raised.append(str(len(lines)))

    for _, entry, session in corpus.walk(path, setup):  # noqa: B007 - `close_the_turn` reads it
        if isinstance(entry.event, events.Prompt):
            close_the_turn(entry.at or 0)
            lines.append(f"{len(lines) + 1}. USER: {words.one_line(entry.event.text, _PROMPT_CHARS)}")
    close_the_turn((session and session.last_activity) or 0)
    if len(lines) < _LEAST_PROMPTS:
        return None
    return {"session.md": "\n\n".join(lines)}, {"session": path.stem, "raised": " ".join(raised)}
