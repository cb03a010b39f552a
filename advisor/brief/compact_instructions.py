"""Writes the instructions that follow /compact. They name only what is certain, and are short enough to read."""

from collections.abc import Sequence

from advisor import words
from advisor.brief import facts
from advisor.session.work.background_jobs import Job
from advisor.session.work.turn import Turn

_QUOTED_CHARS = 100
_MOST_NAMED = 3
_STALE_AFTER_PROMPTS = 5  # A task list unchanged for this many prompts may have been abandoned.


def instructions(turns: Sequence[Turn], running: Sequence[Job]) -> str:
    parts = ["Keep my standing instructions verbatim."]
    latest = _latest_prompted(turns)
    if latest:
        parts.append(f"Keep in full {_my_message(latest)}, your replies before and after it, and where it stands.")
    tasks = [f'"{words.one_line(task.title, 50)}"' for task in facts.open_tasks(turns)]
    if tasks and facts.prompts_since_tasks_changed(turns) < _STALE_AFTER_PROMPTS:
        parts.append(f"Tasks listed as open: {words.some(tasks, _MOST_NAMED)}.")
    if running:
        parts.append(f"Still running: {words.some([job.label for job in running], _MOST_NAMED)}.")
    return " ".join(parts)


def _latest_prompted(turns: Sequence[Turn]) -> Turn | None:
    """The latest turn with a prompt, unless a compaction has come since."""
    for turn in reversed(turns):
        if turn.prompt:
            return turn
        if turn.follows_compaction:
            break
    return None


def _my_message(turn: Turn) -> str:
    """Refers to the user's prompt by a short quote. The quote is not called the task, since it may be a bare "yes"."""
    quote = words.one_line(turn.prompt, _QUOTED_CHARS)
    if any(message.kind in ("message", "approval") for message in turn.messages):
        return f'my message ("{quote}") and those I sent after it'
    return f'my latest message ("{quote}")'
