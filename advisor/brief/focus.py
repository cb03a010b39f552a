"""A /compact line that names only what is certain, and is short enough to read."""

from collections.abc import Sequence

from advisor import words
from advisor.brief import facts
from advisor.session.background import Job
from advisor.session.turn import Turn

_QUOTED = 100  # characters of the latest prompt
_NAMED = 3
_STALE_AFTER = 5  # prompts; a task list that old may have been left behind


def instructions(turns: Sequence[Turn], running: Sequence[Job]) -> str:
    parts = ["Keep my standing instructions verbatim."]
    start = max((at for at, turn in enumerate(turns) if turn.follows_compaction), default=0)
    if latest := next((turn for turn in reversed(turns[start:]) if turn.prompt), None):
        # Only its start is quoted, to find it by: it may be a bare "yes", or be done already.
        quote = words.one_line(latest.prompt, _QUOTED)
        is_followed = any(message.kind == "message" for message in latest.messages)
        mine = f'my message ("{quote}") and those I sent after it' if is_followed else f'my latest message ("{quote}")'
        parts.append(f"Keep in full {mine}, your replies before and after it, and where it stands.")
    tasks = [f'"{words.one_line(task.title, 50)}"' for task in facts.open_tasks(turns)]
    if tasks and facts.prompts_since_tasks_changed(turns) < _STALE_AFTER:
        parts.append(f"Tasks listed as open: {words.some(tasks, _NAMED)}.")
    if running:
        parts.append(f"Still running: {words.some([job.label for job in running], _NAMED)}.")
    return " ".join(parts)
