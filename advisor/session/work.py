"""The live branch as turns: what was asked, touched, run and said."""

import re
from collections import deque
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from advisor.session import commands
from advisor.session.snapshot import Prefix
from advisor.transcript.events import Call, Injected, Result, Task
from advisor.words import clean

MAX_TURNS = 300  # besides the first, which holds the goal
_MAX_PER_TURN = 200

Value = TypeVar("Value")


class Run(Struct):
    """A command, however often it was run in one turn."""

    command: str
    error: str | None = None  # of its latest run
    step: int = 0  # when it last ran


class Streak(Struct):
    """A check that keeps failing in the same way."""

    symptom: str
    first_turn: int
    last_turn: int
    rounds: int = 0  # failures with an edit since the one before
    step: int = 0


class Turn(Struct):
    """A prompt and the work that followed. A compaction ends a turn, and the work goes on in one with no prompt."""

    number: int
    prompt: str
    at: float | None
    request: int  # its first
    prefix: Prefix | None  # what rewinding to it keeps; None once that is out of reach
    tasks: tuple[Task, ...] = ()
    reply: str = ""
    notes: list[str] = field(default_factory=list)  # what Claude said along the way
    remarks: list[str] = field(default_factory=list)  # what the user said along the way
    edited: dict[str, int] = field(default_factory=dict)  # by path, the step of the last edit
    read: dict[str, int] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)
    undone: list[str] = field(default_factory=list)  # paths whose edits were reversed
    rules: list[str] = field(default_factory=list)  # path-scoped rules and nested CLAUDE.md
    skills: dict[str, int] = field(default_factory=dict)  # by name, characters
    attached: list[str] = field(default_factory=list)
    plan: str = ""
    plan_step: int = 0
    pull_request: str = ""
    summary: str = ""  # of the compaction that this turn follows
    follows_compaction: bool = False
    interrupted: bool = False


class Work:
    def __init__(self) -> None:
        self.turns = [Turn(0, "", None, 0, None)]
        self.forgotten = 0  # turns dropped to bound memory
        self.step = 0  # counts tool results
        self.research_streak = 0  # reads and searches since anything else was done
        self.research_chars = 0
        self.streaks: dict[str, Streak] = {}
        self._edited_at = 0
        self._next_number = 1
        self._open_calls: dict[str, Call] = {}
        self._changes: deque[tuple[str, int, int]] = deque(maxlen=100)
        self._pull_requests: set[str] = set()

    @property
    def turn(self) -> Turn:
        return self.turns[-1]

    @property
    def agents_running(self) -> int:
        return sum(call.kind == "agent" for call in self._open_calls.values())

    def begin(self, prompt: str, at: float | None, request: int, prefix: Prefix | None) -> None:
        self.turns.append(Turn(self._next_number, prompt, at, request, prefix, self.turn.tasks))
        self._next_number += 1
        self._open_calls.clear()
        self.research_streak = self.research_chars = 0
        if len(self.turns) > MAX_TURNS + 2:
            del self.turns[2]
            self.forgotten += 1

    def compacted(self, at: float | None, request: int) -> None:
        self.put_out_of_reach()
        self.begin("", at, request, None)
        self.turn.follows_compaction = True

    def put_out_of_reach(self) -> None:
        self.streaks.clear()
        for turn in self.turns:
            turn.prefix = None

    def rewind_after(self, number: int) -> Turn | None:
        """Drop the turns after this one and return the first of them, unless a compaction lies between."""
        dropped = [turn for turn in self.turns if turn.number > number]
        if not dropped or any(turn.prefix is None for turn in dropped):
            return None
        del self.turns[-len(dropped) :]
        self.streaks.clear()
        return dropped[0]

    def replied(self, text: str) -> None:
        turn = self.turn
        if turn.reply:
            _push(turn.notes, turn.reply[:600], 12)
        turn.reply = text

    def called(self, call: Call) -> None:
        _put(self._open_calls, call.id, call)

    def injected(self, event: Injected) -> None:
        turn = self.turn
        for name in filter(None, event.names):
            if event.kind in ("skill", "skills-back"):
                _put(turn.skills, name, event.chars if event.kind == "skill" else 0)
            else:
                _push({"rule": turn.rules, "file": turn.attached}.get(event.kind, turn.remarks), name, 30)

    def pull_request(self, url: str) -> None:
        if url not in self._pull_requests:  # the client repeats the row
            self._pull_requests.add(url)
            self.turn.pull_request = url

    def returned(self, result: Result) -> Call | None:
        call = self._open_calls.pop(result.call, None)
        self.step += 1
        if result.remark:
            _push(self.turn.remarks, result.remark, 30)
        if call is None or result.outcome == "refused":
            return call
        if call.kind in ("read", "search"):
            self.research_streak += 1
            self.research_chars += result.chars
        elif call.kind in ("edit", "agent"):
            self.research_streak = self.research_chars = 0
        if call.kind == "run":
            self._ran(call.target, result)
        elif result.outcome == "ok":
            self._did(call, result)
        return call

    def _ran(self, command: str, result: Result) -> None:
        run = self.turn.runs.get(command) or Run(command)
        failed = result.outcome == "failed" or commands.hides_failure(command, result.text)
        run.error, run.step = (clean(result.text) or "(no output)") if failed else None, self.step
        _put(self.turn.runs, command, run)
        check = commands.check_of(command) if failed or self.streaks else None
        if check and not failed:
            self.streaks.pop(check, None)
        elif check:
            symptom, streak = commands.symptom(result.text), self.streaks.get(check)
            if streak is None or streak.symptom != symptom:  # a new error is progress
                streak = self.streaks[check] = Streak(symptom, self.turn.number, self.turn.number)
            streak.rounds += streak.step < self._edited_at or not streak.rounds
            streak.step, streak.last_turn = self.step, self.turn.number

    def _did(self, call: Call, result: Result) -> None:
        turn = self.turn
        if call.kind == "read" and call.target:
            _put(turn.read, call.target, self.step)
        elif call.kind == "edit" and call.target:
            _put(turn.edited, call.target, self.step)
            self._edited_at = self.step
            if call.change:
                if (call.target, call.change[1], call.change[0]) in self._changes:
                    _push(turn.undone, call.target, 30)
                self._changes.append((call.target, *call.change))
        elif call.kind == "plan":
            turn.plan, turn.plan_step = call.target, self.step
        elif call.kind == "tasks":
            turn.tasks = call.tasks
        elif call.kind == "new-task":
            number = re.search(r"#(\d+)", result.text)
            task = Task(number[1] if number else str(len(turn.tasks) + 1), call.target, "pending")
            turn.tasks = (*(each for each in turn.tasks[-99:] if each.id != task.id), task)
        elif call.kind == "task":
            turn.tasks = _updated(turn.tasks, call.tasks[0])


def _updated(tasks: tuple[Task, ...], change: Task) -> tuple[Task, ...]:
    changed = (
        replace(task, title=change.title or task.title, status=change.status or task.status)
        if task.id == change.id
        else task
        for task in tasks
    )
    return tuple(task for task in changed if task.status != "deleted")


def _push(values: list[str], value: str, most: int) -> None:
    values.append(value)
    del values[:-most]


def _put(values: dict[str, Value], key: str, value: Value) -> None:
    """Insert as the newest, and drop the oldest past the limit."""
    values.pop(key, None)
    values[key] = value
    if len(values) > _MAX_PER_TURN:
        del values[next(iter(values))]
