"""The live branch as turns: what was asked, said, touched and run."""

import re
from collections import deque
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from advisor.session import command_effects, shell_commands
from advisor.session.background_jobs import Background
from advisor.session.meter_reading import Prefix
from advisor.session.turn import Check, Speech, Turn, Utterance
from advisor.transcript import fields, tools
from advisor.transcript.events import Injected, Quotation, Task, ToolCall, ToolResult

MAX_TURNS = 300  # besides the first
_MAX_PER_TURN = 200
_MAX_MESSAGES = 400  # in a turn; past that, Claude's oldest go
_GAP = Utterance.of("gap", "")
_SUBSTANTIAL = 400  # bytes; a shorter note along the way only announces the next tool call
_FAILURE_CHARS = 400
_WHOLE = 10**9

Value = TypeVar("Value")


class Streak(Struct):
    """A check that keeps failing in the same way."""

    symptom: str
    first_turn: int
    last_turn: int
    rounds: int = 0  # failures with an edit since the one before
    step: int = 0


class TurnLog:
    def __init__(self) -> None:
        self.turns = [Turn(0, "", None, 0, None, ending="finished")]
        self.background = Background()
        self.forgotten = 0  # turns dropped to bound memory
        self.step = 0  # counts tool results
        self.research_streak = 0  # reads and searches since anything else was done
        self.research_chars = 0
        self.streaks: dict[str, Streak] = {}
        self._edited_at = 0
        self._shell_folder = ""  # Empty while it is the session's first folder.
        self._next_number = 1
        self._open_calls: dict[str, ToolCall] = {}
        self._changes: deque[tuple[str, int, int]] = deque(maxlen=100)
        self._pull_requests: set[str] = set()

    @property
    def turn(self) -> Turn:
        return self.turns[-1]

    @property
    def awaits_subagent(self) -> bool:
        return any(call.kind == "agent" for call in self._open_calls.values())

    def begin(self, prompt: str, at: float | None, request: int, prefix: Prefix | None) -> Turn:
        self.turns.append(Turn(self._next_number, prompt, at, request, prefix, self.turn.tasks))
        self._next_number += 1
        self._open_calls.clear()
        self.research_streak = self.research_chars = 0
        self.said("prompt", prompt)
        if len(self.turns) > MAX_TURNS + 2:
            oldest = self.turns[2]
            # The latest summary stays, since it stands for everything before it.
            is_needed = oldest.follows_compaction and not any(turn.follows_compaction for turn in self.turns[3:])
            self._forget(3 if is_needed else 2)
        return self.turn

    def _forget(self, index: int) -> None:
        """The turn before it takes over its record of files and commits, so that counts stay true."""
        turn = self.turns.pop(index)
        heir = self.turns[index - 1]
        heir.edited |= turn.edited
        heir.read |= turn.read
        heir.skills |= turn.skills
        heir.removals += turn.removals
        heir.commits += turn.commits
        heir.pull_requests += turn.pull_requests
        heir.committed |= turn.committed
        if heir.messages[-1:] != [_GAP]:
            heir.messages.append(_GAP)
        self.forgotten += 1

    def compacted(self, at: float | None, request: int) -> None:
        self.put_out_of_reach()
        ending = self.turn.ending
        turn = self.begin("", at, request, None)
        turn.follows_compaction, turn.ending = True, ending

    def put_out_of_reach(self) -> None:
        self.streaks.clear()
        for turn in self.turns:
            turn.prefix = turn.before = None

    def rewind_after(self, number: int) -> list[Turn]:
        """Drop the turns after this one and return them, unless a compaction lies between."""
        dropped = [turn for turn in self.turns if turn.number > number]
        if not dropped or any(turn.prefix is None for turn in dropped):
            return []
        del self.turns[-len(dropped) :]
        self.streaks.clear()
        return dropped

    def restore(self, dropped: list[Turn]) -> None:
        self.turns = sorted([*self.turns, *dropped], key=lambda turn: turn.number)
        if self.turn is not dropped[-1]:
            self.turn.tasks = dropped[-1].tasks

    def said(self, kind: Speech, text: Quotation | str) -> None:
        if not text:
            return
        if kind in ("reply", "note"):
            self._drop_short_note()
        size = text.size if isinstance(text, Quotation) else len(text.encode())
        self._add(Utterance(kind, text, size))

    def _drop_short_note(self) -> None:
        """A short note is kept only while it is Claude's last word."""
        messages = self.turn.messages
        index = len(messages) - 1
        while index >= 0 and messages[index].kind == "action":
            index -= 1
        if index >= 0 and messages[index].kind == "note" and messages[index].size < _SUBSTANTIAL:
            del messages[index]

    def _add(self, message: Utterance) -> None:
        messages = self.turn.messages
        messages.append(message)
        if len(messages) <= _MAX_MESSAGES:
            return
        for index in range(_MAX_MESSAGES // 2):
            if messages[index].kind not in ("note", "reply", "action"):
                continue
            if index and messages[index - 1].kind == "gap":
                del messages[index]
            else:
                messages[index] = _GAP
            return

    def called(self, call: ToolCall, same_response: bool) -> None:
        """Old clients give no stop reason, so only the call shows that the text before it was no final reply."""
        messages = self.turn.messages
        if same_response and messages and messages[-1].kind == "reply":
            messages[-1] = replace(messages[-1], kind="note")
        if call.kind == "agent":
            self.turn.ran_subagent = True
        if call.kind == "schedule":
            self.background.scheduled(call.instructions)
        _put(self._open_calls, call.id, call)

    def injected(self, event: Injected) -> None:
        turn = self.turn
        turn.plan_came_back |= event.kind == "plan-back"
        for name in filter(None, event.names):
            if event.kind in ("skill", "skills-back"):
                _put(turn.skills, name, event.chars if event.kind == "skill" else 0)
            else:
                _push(turn.rules if event.kind == "rule" else turn.attached, name)

    def pull_request(self, url: str) -> None:
        if url and url not in self._pull_requests:  # the client repeats the row
            self._pull_requests.add(url)
            self.turn.pull_requests.append(url)

    def tasks_listed(self, tasks: tuple[Task, ...], at: float | None) -> None:
        """The client lists only numbered tasks, so an empty list says nothing of a to-do list."""
        if tasks or any(task.id for task in self.turn.tasks):
            self._set_tasks(tasks, at)

    def returned(self, result: ToolResult, at: float | None) -> ToolCall | None:
        call = self._open_calls.pop(result.call, None)
        self.step += 1
        if call is not None and result.outcome != "refused":
            self._finished(call, result, at)
        self._user_remarked(call, result)
        return call

    def _user_remarked(self, call: ToolCall | None, result: ToolResult) -> None:
        if result.outcome == "refused":
            self.said("refusal", result.remark)
        elif call and call.kind == "ask":
            self.said("answer", result.remark or tools.answers_in_output(result))
        elif result.remark and not (call and call.tool == "ToolSearch"):  # The text beside that one is the client's.
            self.said("approval", result.remark)

    def _finished(self, call: ToolCall, result: ToolResult, at: float | None) -> None:
        if call.kind == "run":
            self._record_changes(call.target, result)
        if call.kind in ("read", "search"):
            self.research_streak += 1
            self.research_chars += len(result.output)
        elif call.kind in ("edit", "agent"):
            self.research_streak = self.research_chars = 0
        if result.launch:
            self.background.launched(call, result.launch, at)
        elif call.kind == "run":
            self._ran(call.target, result)
        elif call.kind == "task" and "not found" in result.output[:100]:
            self._set_tasks(_updated(self.turn.tasks, replace(call.tasks[0], status="deleted")), at)
        elif call.kind == "stop" or (call.kind == "poll" and tools.job_is_over(result)):
            self.background.stopped(call.target)  # a job that cannot be stopped is over already
        elif result.outcome == "ok":
            self._did(call, result, at)

    def _record_changes(self, command: str, result: ToolResult) -> None:
        made = command_effects.changes_in(command, self._shell_folder)
        if "Shell cwd was reset" in result.output[-300:]:
            self._shell_folder = ""
        elif result.outcome == "ok" and not result.launch:
            self._shell_folder = command_effects.folder_after(command, self._shell_folder)
        for change in made:
            line = change.text
            if change.folder:
                line = f"(in {change.folder}) {line}"
            if result.launch:
                line = f"[started in the background] {line}"
            elif result.outcome == "failed":
                line = f"[failed] {line}" if _is_one_step(command) else f"[in a command that failed] {line}"
            else:
                self.turn.removals += [(self.step, removal) for removal in change.removals]
            temporary_path = change.paths[0] if all(map(command_effects.is_temporary, change.paths)) else ""
            self._add(Utterance("action", line, len(line.encode()), temporary_path))

    def _ran(self, command: str, result: ToolResult) -> None:
        turn, output, check = self.turn, result.output, shell_commands.check_of(command)
        failed = result.outcome == "failed" or (check is not None and shell_commands.hides_failure(command, output))
        shipped = () if failed else shell_commands.ships(command, output)
        for commit in shell_commands.commits(command, output):
            turn.commits.append(fields.caption(commit, 120))
        turn.committed = turn.committed or bool(turn.commits) or shell_commands.COMMITTED in shipped
        if failed:
            turn.failed_step = self.step
        elif shipped:
            turn.shipped = self.step, shipped[0]
            if shell_commands.OPENED in shipped:
                self.pull_request(fields.caption(shell_commands.pull_request(output)))
        if check:
            self._checked(check, command, output if failed else None)

    def _checked(self, check: str, command: str, output: str | None) -> None:
        if output is None:
            _put(self.turn.checks, check, Check(command, None, self.step))
            self.streaks.pop(check, None)
            return
        failure = fields.quoted(shell_commands.failure_lines(fields.quoted(output, _WHOLE)), _FAILURE_CHARS)
        _put(self.turn.checks, check, Check(command, failure, self.step))
        symptom, streak = shell_commands.symptom(failure), self.streaks.get(check)
        if streak is None or streak.symptom != symptom:  # a new error is progress
            streak = self.streaks[check] = Streak(symptom, self.turn.number, self.turn.number)
        if streak.step < self._edited_at or not streak.rounds:
            streak.rounds += 1
        streak.step, streak.last_turn = self.step, self.turn.number

    def _did(self, call: ToolCall, result: ToolResult, at: float | None) -> None:
        turn = self.turn
        if call.kind == "read" and call.target:
            turn.read[call.target] = self.step
        elif call.kind == "edit" and call.target:
            turn.edited.pop(call.target, None)  # The latest edit comes last.
            turn.edited[call.target] = self.step
            self._edited_at = self.step
            if call.change:
                if (call.target, call.change[1], call.change[0]) in self._changes:
                    _push(turn.undone, call.target)
                self._changes.append((call.target, *call.change))
        elif call.kind == "plan":
            self.said("plan", tools.approved_plan(call, result))
            turn.plan_file = fields.name(result.output.partition("has been saved to: ")[2].partition("\n")[0])
        elif call.kind == "other" and call.target:
            self.said("action", f"{call.tool} {call.target}")
        elif call.kind == "message":
            self.background.messaged(call.target, call.instructions, at)
        elif call.kind == "tasks":
            self._set_tasks(call.tasks, at)
        elif call.kind == "new-task":
            number = re.search(r"#(\d+)", result.output)
            task = Task(number[1] if number else str(len(turn.tasks) + 1), call.target, "pending")
            self._set_tasks((*(each for each in turn.tasks[-99:] if each.id != task.id), task), at)
        elif call.kind == "task":
            self._set_tasks(_updated(turn.tasks, call.tasks[0]), at)

    def _set_tasks(self, tasks: tuple[Task, ...], at: float | None) -> None:
        if tasks != self.turn.tasks:
            self.turn.tasks, self.turn.tasks_changed = tasks, at or 0


def _is_one_step(command: str) -> bool:
    return not any(separator in command for separator in ("&&", ";", "|", "\n"))


def _updated(tasks: tuple[Task, ...], change: Task) -> tuple[Task, ...]:
    changed = (
        replace(task, title=change.title or task.title, status=change.status or task.status)
        if task.id == change.id
        else task
        for task in tasks
    )
    return tuple(task for task in changed if task.status != "deleted")


def _push(values: list[str], value: str) -> None:
    values.append(value)
    del values[:-_MAX_PER_TURN]


def _put(values: dict[str, Value], key: str, value: Value) -> None:
    """Insert as the newest, and drop the oldest past the limit."""
    values.pop(key, None)
    values[key] = value
    if len(values) > _MAX_PER_TURN:
        del values[next(iter(values))]
