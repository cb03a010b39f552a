"""What a run of turns did, by count and by record. Lists are newest first."""

from collections.abc import Sequence

from msgspec import Struct

from advisor import words
from advisor.session import commands
from advisor.session.background import Job
from advisor.session.turn import Check, Ending, Turn
from advisor.transcript.events import Place, Task

_CHECK_TURNS = 10  # an older result says little about the code as it is
_ENDINGS: dict[Ending, str] = {
    "finished": "The last turn finished.",
    "working": "The last turn was still under way, so its work may be unfinished.",
    "interrupted": "The user interrupted the last turn, so it did not finish.",
    "hit-limit": "The last turn hit a usage limit, so it did not finish.",
    "gave-up": "The last turn ended in an API error, so it did not finish.",
}
_LENGTHS = (40, 20, 10, 5, 3, 1, 0)  # of each list, tried in turn until all fit
_INSTRUCTION_CHARS = 50  # for each step of that length


def changed(turns: Sequence[Turn], home: str) -> list[str]:
    return [
        words.relative(path, home) for path in dict.fromkeys(p for t in reversed(turns) for p in reversed(t.edited))
    ]


def only_read(turns: Sequence[Turn], home: str) -> list[str]:
    edited = {path for turn in turns for path in turn.edited}
    read = dict.fromkeys(path for turn in reversed(turns) for path in reversed(turn.read))
    return [words.relative(path, home) for path in read if path not in edited]


def open_tasks(turns: Sequence[Turn]) -> list[Task]:
    return [task for task in turns[-1].tasks if task.status != "completed"] if turns else []


def prompts_since_tasks_changed(turns: Sequence[Turn]) -> int:
    last = max((index for index, turn in enumerate(turns) if turn.tasks_changed is not None), default=0)
    return sum(bool(turn.prompt) for turn in turns[last + 1 :])


def latest_checks(turns: Sequence[Turn]) -> list[Check]:
    latest = {kind: check for turn in turns[-_CHECK_TURNS:] for kind, check in turn.checks.items()}
    return sorted({check.step: check for check in latest.values()}.values(), key=lambda check: -check.step)


class _Listed(Struct):
    title: str
    entries: Sequence[str]
    most: int = _LENGTHS[0]

    def lines(self, length: int) -> list[str]:
        shown = self.entries[: min(length, self.most)]
        rest = [f"- and {len(self.entries) - len(shown)} more"] if len(shown) < len(self.entries) else []
        return [f"{self.title}:", *(f"- {entry}" for entry in shown), *rest] if shown else []


def closing(turns: Sequence[Turn], home: str, place: Place, running: Sequence[Job], room: int) -> str:
    """The end of a brief, within `room` bytes: facts, and no orders."""
    skills = dict.fromkeys(name for turn in reversed(turns) for name in reversed(turn.skills))
    lists = [
        _tasks(turns),
        _Listed("Latest checks, newest first", _checks(turns), 4),
        _Listed("Commits made, newest first", [each for turn in reversed(turns) for each in turn.commits[::-1]], 10),
        _Listed(
            "Pull requests, newest first", [url for turn in reversed(turns) for url in turn.pull_requests[::-1]], 5
        ),
        _Listed("Skills that were used, and are no longer loaded", list(skills), 5),
        _Listed("Files changed, newest first", changed(turns, home)),
        _Listed("Files only read, newest first", only_read(turns, home), 15),
    ]
    opening = [_ENDINGS[turns[-1].ending], *_whereabouts(turns, home, place)]
    text = ""
    for length in _LENGTHS:
        jobs = _Listed("Still running when this was written", [_job(job, length) for job in reversed(running)])
        lines = [*opening, *jobs.lines(max(length, 3)), *(line for each in lists for line in each.lines(length))]
        text = "\n".join(["=== Facts from the transcript ===", *lines, ""])
        if len(text.encode()) <= room:
            return text
    return text.encode()[:room].decode(errors="ignore").rpartition("\n")[0] + "\n"


def _whereabouts(turns: Sequence[Turn], home: str, place: Place) -> list[str]:
    lines = [f"Branch: {place.branch}"] if place.branch not in ("", "HEAD") else []
    if home:
        lines.append(f"Relative paths start from {home}")
    if place.cwd != home:
        lines.append(f"The last working folder was {place.cwd}")
    return lines + [f"The latest approved plan is saved in {turn.plan_file}" for turn in turns if turn.plan_file][-1:]


def _tasks(turns: Sequence[Turn]) -> _Listed:
    tasks, unfinished, age = turns[-1].tasks, open_tasks(turns), prompts_since_tasks_changed(turns)
    when = f"{words.count(age, 'prompt')} ago, so it may be out of date" if age else "in the last turn"
    entries = [f"{task.title} ({task.status.replace('_', ' ')})" for task in unfinished]
    if done := len(tasks) - len(unfinished):
        entries.append(f"{words.count(done, 'task')} completed")
    return _Listed(f"Task list, last changed {when}", entries)


def _checks(turns: Sequence[Turn]) -> list[str]:
    edited_at = max((step for turn in turns[-_CHECK_TURNS:] for step in turn.edited.values()), default=0)
    lines = []
    for check in latest_checks(turns):
        # A pipe hides the exit status, so "passed" would claim too much.
        passed = "showed no failure" if "|" in check.command else "passed"
        line = f"`{words.one_line(commands.headline(check.command), 160)}` "
        line += passed if check.failure is None else "failed"
        if check.step < edited_at:
            line += "; files were edited after that"
        elif check.failure:
            line += f": {words.one_line(check.failure, 300)}"
        lines.append(line)
    return lines


def _job(job: Job, length: int) -> str:
    told = words.clip_middle(" ".join(job.instructions.split()), max(length, 2) * _INSTRUCTION_CHARS)
    return f"{job.label}, id {job.id}" + (f". It was given: {told}" if told and told != job.title else "")
