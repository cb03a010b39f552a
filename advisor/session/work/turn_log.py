"""Records the conversation as turns: what was asked and said, which files were touched, and which commands ran."""

import re
from collections import deque
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from advisor.claude.transcript import fields, tools
from advisor.claude.transcript.events import Injected, Quotation, Task, ToolCall, ToolResult
from advisor.session.meter.meter_reading import Prefix
from advisor.session.work import check_and_ship_commands, shell_changes
from advisor.session.work.background_jobs import BackgroundJobs
from advisor.session.work.turn import Check, Speech, Turn, Utterance

MAX_TURNS = 300  # The session's first turn is always kept, in addition to this many.
_MAX_PER_TURN = 200
_MAX_MESSAGES = 400  # When a turn has more messages than this, Claude's oldest are dropped.
_GAP = Utterance.of("gap", "")
_SHORT_NOTE_BYTES = 400  # A mid-turn note shorter than this usually just announces the next tool call.
_FAILURE_CHARS = 400
_NO_CLIPPING = 10**9

Value = TypeVar("Value")


class Streak(Struct):
    """A check that keeps failing in the same way."""

    symptom: str
    first_turn: int
    last_turn: int
    rounds: int = 0  # The number of failures that each followed a new edit.
    step: int = 0


class _Edit(Struct, frozen=True, gc=False):
    """An edit to a file, with hashes of the old and the new text."""

    path: str
    old: int
    new: int


class TurnLog:
    def __init__(self) -> None:
        self.turns = [Turn(0, "", None, 0, None, ending="finished")]
        self.background = BackgroundJobs()
        self.forgotten = 0  # The number of old turns that were dropped to limit memory.
        self.rewound: set[int] = set()  # The numbers of the turns that rewinds have dropped.
        self.step = 0  # Each tool result is one step.
        self.research: set[str] = set()  # The ids of the reads and searches since the last prompt, edit or subagent.
        self.streaks: dict[str, Streak] = {}
        self._edited_at = 0
        self._shell_folder = ""  # The shell's folder is empty while the shell is in the session's first folder.
        self._next_number = 1
        self._open_calls: dict[str, ToolCall] = {}
        self._recent_edits: deque[_Edit] = deque(maxlen=100)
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
        self.research.clear()
        self.said("prompt", prompt)
        if len(self.turns) > MAX_TURNS + 2:
            oldest = self.turns[2]
            # The turn with the latest summary is kept, because the summary replaces all earlier turns.
            is_needed = oldest.follows_compaction and not any(turn.follows_compaction for turn in self.turns[3:])
            self._forget(3 if is_needed else 2)
        return self.turn

    def _forget(self, index: int) -> None:
        """Drop a turn, and add its files and commits to the previous turn so that the session's counts stay true."""
        turn = self.turns.pop(index)
        previous = self.turns[index - 1]
        previous.edited |= turn.edited
        previous.read |= turn.read
        previous.skills |= turn.skills
        previous.removals += turn.removals
        previous.commits += turn.commits
        previous.pull_requests += turn.pull_requests
        previous.committed |= turn.committed
        if previous.messages[-1:] != [_GAP]:
            previous.messages.append(_GAP)
        self.forgotten += 1

    def compacted(self, at: float | None, request: int) -> None:
        self.put_out_of_reach()
        ending = self.turn.ending
        turn = self.begin("", at, request, None)
        turn.follows_compaction = True
        turn.ending = ending

    def put_out_of_reach(self) -> None:
        self.streaks.clear()
        for turn in self.turns:
            turn.prefix = None
            turn.before = None

    def rewind_after(self, number: int) -> list[Turn]:
        """Drop and return the turns after the given turn. Nothing is dropped if a compaction lies between."""
        dropped = [turn for turn in self.turns if turn.number > number]
        if not dropped or any(turn.prefix is None for turn in dropped):
            return []
        del self.turns[-len(dropped) :]
        self.rewound.update(turn.number for turn in dropped)
        self.streaks.clear()
        return dropped

    def restore(self, dropped: list[Turn]) -> None:
        self.turns = sorted([*self.turns, *dropped], key=lambda turn: turn.number)
        self.rewound.difference_update(turn.number for turn in dropped)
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
        """Drop Claude's previous note if the note is short, now that Claude has said something newer."""
        messages = self.turn.messages
        index = len(messages) - 1
        while index >= 0 and messages[index].kind == "action":
            index -= 1
        if index >= 0 and messages[index].kind == "note" and messages[index].size < _SHORT_NOTE_BYTES:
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
        # Old clients give no stop reason, so only a tool call shows that the text before it was not a final reply.
        messages = self.turn.messages
        if same_response and messages and messages[-1].kind == "reply":
            messages[-1] = replace(messages[-1], kind="note")
        if call.kind == "agent":
            self.turn.ran_subagent = True
        if call.kind == "schedule":
            self.background.scheduled(call.instructions)
        _store_capped(self._open_calls, call.id, call)

    def injected(self, event: Injected) -> None:
        turn = self.turn
        turn.plan_came_back |= event.kind == "plan-back"
        for name in event.names:
            if not name:
                continue
            if event.kind == "skill":
                _store_capped(turn.skills, name, event.chars)
            elif event.kind == "skills-back":
                _store_capped(turn.skills, name, 0)
            elif event.kind == "rule":
                _append_capped(turn.rules, name)
            else:
                _append_capped(turn.attached, name)

    def pull_request(self, url: str) -> None:
        if url and url not in self._pull_requests:  # The client logs the same pull request many times.
            self._pull_requests.add(url)
            self.turn.pull_requests.append(url)

    def tasks_listed(self, tasks: tuple[Task, ...], at: float | None) -> None:
        """Adopt the client's task list. The client lists only numbered tasks, so an empty list keeps a to-do list."""
        if tasks or any(task.id for task in self.turn.tasks):
            self._set_tasks(tasks, at)

    def returned(self, result: ToolResult, at: float | None) -> ToolCall | None:
        call = self._open_calls.pop(result.call, None)
        self.step += 1
        if call is not None and result.outcome != "refused":
            self._record_result(call, result, at)
        self._user_remarked(call, result)
        return call

    def _user_remarked(self, call: ToolCall | None, result: ToolResult) -> None:
        if result.outcome == "refused":
            self.said("refusal", result.remark)
        elif call and call.kind == "ask":
            self.said("answer", result.remark or tools.answers_in_output(result))
        elif result.remark and not (call and call.tool == "ToolSearch"):
            # Text beside a tool result is the user's, except that the client writes the text beside a ToolSearch.
            self.said("approval", result.remark)

    def _record_result(self, call: ToolCall, result: ToolResult, at: float | None) -> None:
        if call.kind == "run":
            self._record_changes(call.target, result)
        if call.kind in ("read", "search"):
            self.research.add(call.id)
        elif call.kind in ("edit", "agent"):
            self.research.clear()
        if result.launch:
            self.background.launched(call, result.launch, at)
        elif call.kind == "run":
            self._record_command(call.target, result)
        elif call.kind == "task" and "not found" in result.output[:100]:
            self._set_tasks(_updated(self.turn.tasks, replace(call.tasks[0], status="deleted")), at)
        elif call.tool == "TeamDelete":
            if result.outcome == "ok":
                self.background.team_deleted()
        elif call.kind == "stop" or (call.kind == "poll" and tools.job_is_over(result)):
            self.background.stopped(call.target)  # If stopping a job fails, the job had already ended.
        elif result.outcome == "ok":
            self._record_success(call, result, at)

    def _record_changes(self, command: str, result: ToolResult) -> None:
        made = shell_changes.changes_in(command, self._shell_folder)
        if "Shell cwd was reset" in result.output[-300:]:
            self._shell_folder = ""
        elif result.outcome == "ok" and not result.launch:
            self._shell_folder = shell_changes.folder_after(command, self._shell_folder)
        for change in made:
            line = change.text
            if change.folder:
                line = f"(in {change.folder}) {line}"
            if result.launch:
                line = f"[started in the background] {line}"
            elif result.outcome == "failed" and _is_one_step(command):
                line = f"[failed] {line}"
            elif result.outcome == "failed":
                line = f"[in a command that failed] {line}"
            else:
                self.turn.removals += [(self.step, removal) for removal in change.removals]
            temporary_path = ""
            if all(shell_changes.is_temporary(path) for path in change.paths):
                temporary_path = change.paths[0]
            self._add(Utterance("action", line, len(line.encode()), temporary_path))

    def _record_command(self, command: str, result: ToolResult) -> None:
        turn = self.turn
        output = result.output
        check = check_and_ship_commands.check_of(command)
        failed = result.outcome == "failed" or (
            check is not None and check_and_ship_commands.hides_failure(command, output)
        )
        shipped = () if failed else check_and_ship_commands.ships(command, output)
        for commit in check_and_ship_commands.commits(command, output):
            turn.commits.append(fields.caption(commit, 120))
        turn.committed = turn.committed or bool(turn.commits) or check_and_ship_commands.COMMITTED in shipped
        if failed:
            turn.failed_step = self.step
        elif shipped:
            turn.shipped = self.step, shipped[0]
            if check_and_ship_commands.OPENED in shipped:
                self.pull_request(fields.caption(check_and_ship_commands.pull_request(output)))
        if check and failed:
            self._check_failed(check, command, output)
        elif check:
            _store_capped(turn.checks, check, Check(command, failure=None, step=self.step))
            self.streaks.pop(check, None)

    def _check_failed(self, check: str, command: str, output: str) -> None:
        failure = fields.quoted(
            check_and_ship_commands.failure_lines(fields.quoted(output, _NO_CLIPPING)), _FAILURE_CHARS
        )
        _store_capped(self.turn.checks, check, Check(command, failure, self.step))
        symptom = check_and_ship_commands.symptom(failure)
        streak = self.streaks.get(check)
        if streak is None or streak.symptom != symptom:
            # A different error is a sign of progress, so the count of failures starts again.
            streak = Streak(symptom, first_turn=self.turn.number, last_turn=self.turn.number)
            self.streaks[check] = streak
        if streak.step < self._edited_at or not streak.rounds:
            streak.rounds += 1
        streak.step = self.step
        streak.last_turn = self.turn.number

    def _record_success(self, call: ToolCall, result: ToolResult, at: float | None) -> None:
        turn = self.turn
        if call.kind == "read" and call.target:
            turn.read[call.target] = self.step
        elif call.kind == "edit" and call.target:
            self._record_edit(call)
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
            self._add_task(call.target, result.output, at)
        elif call.kind == "task":
            self._set_tasks(_updated(turn.tasks, call.tasks[0]), at)

    def _record_edit(self, call: ToolCall) -> None:
        path = call.target
        # The path is removed and added again, so that edited files stay in the order of their latest edits.
        self.turn.edited.pop(path, None)
        self.turn.edited[path] = self.step
        self._edited_at = self.step
        if call.change:
            old, new = call.change
            if _Edit(path, old=new, new=old) in self._recent_edits:
                _append_capped(self.turn.undone, path)
            self._recent_edits.append(_Edit(path, old, new))

    def _add_task(self, title: str, output: str, at: float | None) -> None:
        tasks = self.turn.tasks
        number = re.search(r"#(\d+)", output)
        task_id = number[1] if number else str(len(tasks) + 1)
        others = [task for task in tasks[-99:] if task.id != task_id]
        self._set_tasks((*others, Task(task_id, title, "pending")), at)

    def _set_tasks(self, tasks: tuple[Task, ...], at: float | None) -> None:
        if tasks != self.turn.tasks:
            self.turn.tasks = tasks
            self.turn.tasks_changed = at or 0


def _is_one_step(command: str) -> bool:
    return not any(separator in command for separator in ("&&", ";", "|", "\n"))


def _updated(tasks: tuple[Task, ...], change: Task) -> tuple[Task, ...]:
    updated = []
    for task in tasks:
        if task.id == change.id:
            task = replace(task, title=change.title or task.title, status=change.status or task.status)
        if task.status != "deleted":
            updated.append(task)
    return tuple(updated)


def _append_capped(values: list[str], value: str) -> None:
    values.append(value)
    del values[:-_MAX_PER_TURN]


def _store_capped(values: dict[str, Value], key: str, value: Value) -> None:
    """Store a value as the dictionary's newest entry, and drop the oldest entry if there are too many."""
    values.pop(key, None)
    values[key] = value
    if len(values) > _MAX_PER_TURN:
        del values[next(iter(values))]
