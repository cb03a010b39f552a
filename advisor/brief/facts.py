"""Writes the facts that close a brief: tasks, checks, commits, files and running jobs. Lists are newest first."""

from collections.abc import Sequence

from msgspec import Struct

from advisor import words
from advisor.brief import files
from advisor.claude.transcript.events import Place, Task
from advisor.session.work import check_and_ship_commands
from advisor.session.work.background_jobs import Job
from advisor.session.work.turn import Check, Ending, Turn

_CHECK_TURNS = 10  # A test or lint result from more turns ago than this says little about the current code.
_ENDINGS: dict[Ending, str] = {
    "finished": "The last turn finished.",
    "working": "The last turn was still under way, so its work may be unfinished.",
    "interrupted": "The user interrupted the last turn, so it did not finish.",
    "hit-limit": "The last turn hit a usage limit, so it did not finish.",
    "gave-up": "The last turn ended in an API error, so it did not finish.",
}
_LIST_LENGTHS = (40, 20, 10, 5, 3, 1, 0)  # Each length is tried in turn, until the fact lists fit in the brief.
_INSTRUCTION_CHARS = 50  # A job's instructions are clipped to this many characters times the current list length.


def open_tasks(turns: Sequence[Turn]) -> list[Task]:
    if not turns:
        return []
    return [task for task in turns[-1].tasks if task.status != "completed"]


def prompts_since_tasks_changed(turns: Sequence[Turn]) -> int:
    last = max((index for index, turn in enumerate(turns) if turn.tasks_changed is not None), default=0)
    return sum(bool(turn.prompt) for turn in turns[last + 1 :])


def latest_checks(turns: Sequence[Turn]) -> list[Check]:
    latest: dict[str, Check] = {}
    for turn in turns[-_CHECK_TURNS:]:
        latest |= turn.checks
    return sorted(latest.values(), key=lambda check: check.step, reverse=True)


class _FactList(Struct):
    title: str
    entries: Sequence[str]
    most: int = _LIST_LENGTHS[0]

    def lines(self, length: int) -> list[str]:
        shown = self.entries[: min(length, self.most)]
        if not shown:
            return []
        lines = [f"{self.title}:", *(f"- {entry}" for entry in shown)]
        if len(shown) < len(self.entries):
            lines.append(f"- and {len(self.entries) - len(shown)} more")
        return lines


def closing(turns: Sequence[Turn], home: str, place: Place, running: Sequence[Job], room: int) -> str:
    """The end of a brief, within `room` bytes. It states facts, and gives no orders."""
    opening = ["=== Facts from the transcript ===", _ENDINGS[turns[-1].ending], *_whereabouts(turns, home, place)]
    fact_lists = _fact_lists(turns, home)
    text = ""
    for length in _LIST_LENGTHS:
        jobs = _FactList("Still running when this was written", [_job(job, length) for job in reversed(running)])
        lines = opening + jobs.lines(max(length, 3))
        for fact_list in fact_lists:
            lines += fact_list.lines(length)
        text = "\n".join(lines) + "\n"
        if len(text.encode()) <= room:
            return text
    clipped = text.encode()[:room].decode(errors="ignore")
    return clipped.rpartition("\n")[0] + "\n"


def _fact_lists(turns: Sequence[Turn], home: str) -> list[_FactList]:
    commits = [commit for turn in turns for commit in turn.commits]
    pull_requests = [url for turn in turns for url in turn.pull_requests]
    skills = [name for turn in turns for name in turn.skills]
    return [
        _tasks(turns),
        _FactList("Latest checks, newest first", _checks(turns), most=4),
        _FactList("Commits made, newest first", commits[::-1], most=10),
        _FactList("Pull requests, newest first", pull_requests[::-1], most=5),
        _FactList("Skills that were used, and are no longer loaded", list(dict.fromkeys(skills[::-1])), most=5),
        _FactList("Files changed, newest first", files.changed(turns, home)),
        _FactList("Files only read, newest first", files.only_read(turns, home), most=15),
    ]


def _whereabouts(turns: Sequence[Turn], home: str, place: Place) -> list[str]:
    lines = []
    if place.branch not in ("", "HEAD"):
        lines.append(f"Branch: {place.branch}")
    if home:
        lines.append(f"Relative paths start from {home}")
    if place.cwd != home:
        lines.append(f"The last working folder was {place.cwd}")
    plan_files = [turn.plan_file for turn in turns if turn.plan_file]
    if plan_files:
        lines.append(f"The latest approved plan is saved in {plan_files[-1]}")
    return lines


def _tasks(turns: Sequence[Turn]) -> _FactList:
    unfinished = open_tasks(turns)
    entries = [f"{task.title} ({task.status.replace('_', ' ')})" for task in unfinished]
    completed = len(turns[-1].tasks) - len(unfinished)
    if completed:
        entries.append(f"{words.count(completed, 'task')} completed")
    age = prompts_since_tasks_changed(turns)
    if age == 0:
        return _FactList("Task list, last changed in the last turn", entries)
    return _FactList(f"Task list, last changed {words.count(age, 'prompt')} ago, so it may be out of date", entries)


def _checks(turns: Sequence[Turn]) -> list[str]:
    last_edit = max((step for turn in turns[-_CHECK_TURNS:] for step in turn.edited.values()), default=0)
    lines = []
    for check in latest_checks(turns):
        line = f"`{words.one_line(check_and_ship_commands.headline(check.command), 160)}` {_outcome(check)}"
        if check.step < last_edit:
            line += "; files were edited after that"
        elif check.failure:
            line += f": {words.one_line(check.failure, 300)}"
        lines.append(line)
    return lines


def _outcome(check: Check) -> str:
    if check.failure is not None:
        return "failed"
    if "|" in check.command:  # A pipe hides the exit status, so "passed" would claim too much.
        return "showed no failure"
    return "passed"


def _job(job: Job, length: int) -> str:
    line = f"{job.label}, id {job.id}"
    instructions = words.clip_middle(" ".join(job.instructions.split()), max(length, 2) * _INSTRUCTION_CHARS)
    if instructions and instructions != job.title:
        line += f". It was given: {instructions}"
    return line
