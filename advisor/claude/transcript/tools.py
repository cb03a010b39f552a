"""Parses tool calls and their results into what each tool did."""

import re
import zlib

import msgspec
from msgspec import Raw, Struct

from advisor.claude.transcript.events import LONGEST_MESSAGE, CallKind, Launch, Task, ToolCall, ToolResult
from advisor.claude.transcript.fields import caption, dig, items, name, number, quoted, recurring
from advisor.claude.transcript.rows import CorruptRow, Depth, Part, RawBlock, value_of

# Each tool has a kind, and an argument that names the tool's target.
_TOOLS: dict[str, tuple[CallKind, str]] = {
    "Read": ("read", "file_path"),
    "Grep": ("search", "pattern"),
    "Glob": ("search", "pattern"),
    "WebFetch": ("search", "url"),
    "WebSearch": ("search", "query"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Bash": ("run", "command"),
    "PowerShell": ("run", "command"),
    "AskUserQuestion": ("ask", ""),
    "ExitPlanMode": ("plan", "plan"),
    "Skill": ("skill", "skill"),
    "TodoWrite": ("tasks", ""),
    "TaskCreate": ("new-task", "subject"),
    "TaskUpdate": ("task", ""),
    "Agent": ("agent", "description"),
    "Task": ("agent", "description"),
    "Workflow": ("agent", "description"),
    "Monitor": ("monitor", "description"),
    "CronCreate": ("schedule", "cron"),
    "ScheduleWakeup": ("schedule", "reason"),
    "SendMessage": ("message", "to"),
    "TaskStop": ("stop", "task_id"),
    "KillShell": ("stop", "shell_id"),
    "CronDelete": ("stop", "id"),
    "TeamDelete": ("stop", ""),
    "TaskOutput": ("poll", "task_id"),
    "BashOutput": ("poll", "bash_id"),
}
_REFUSALS = ("The user doesn't want to", "Permission ", "Tool permission", "[Request interrupted", "<tool_use_error>")
# The client's sentence about a refusal ends in a colon when the user's reason follows, on the next line.
_BEFORE_REASON = r"[^\n]{0,400}\buser\b[^\n]{0,100}:\n"
_AFTER_REASON = "\n\nNote: The user"
_QUESTION_FIELD = re.compile(rb'"(?:questions|answers)"')
_FIRST_FIELDS = 300  # Only this many bytes at the start of a result's details are searched for questions.
_CHANGING_TOOL = (
    r"(?i)mcp__.*[_-](?:create|update|delete|remove|add|save|send|post|merge|push|deploy|publish|apply|close|write)"
    r"(?:[_-]|$|(?-i:[A-Z]))"
)
_LAUNCHED = (
    *("Command running in background", "Command was ", "Command did not", "Command exceeded"),
    *("Async agent launched", "Spawned successfully", "Workflow launched", "Monitor started"),
    *("Scheduled ", "Next wakeup scheduled"),
)
_JOB_FIELDS = ("backgroundTaskId", "agentId", "taskId", "name", "id")
_JOB_IN_TEXT = r"(?:\bID: |agentId: |agent_id: |\(task |^Scheduled [\w-]+ (?:task|job) )([\w-]+)"
_SLEEP = re.compile(rb"sleep [0-9.]+")
_TIME_UNIT = r"(?:[mµun]?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?)"
_CLOCK = "|".join(
    (
        r"\d{1,4}(?::\d\d){1,2}(?:[.,]\d{1,9})?",  # a time of day, or minutes and seconds
        rf"(?<![\w.])(?:\d{{1,9}}(?:\.\d{{1,9}})? ?{_TIME_UNIT} ?){{1,4}}\b",  # a duration, such as 1m30s
        r"\b1\d{9}(?:\.\d{1,9}|\d{3}|\d{6}|\d{9})?\b",  # seconds since 1970
        r"(?i:elapsed|uptime|duration|waited|\bage)\w{0,10}\W{1,4}\d{1,12}(?:\.\d{1,9})?(?![\w:.])",
    )
)
_COMMAND_CHARS = 3_000
_INSTRUCTION_CHARS = 4_000
WAKEUP = "wakeup"  # The client gives a wakeup no id. A session has at most one, so this constant serves as the id.


class _Command(Struct, gc=False):
    command: Raw


class _FileCall(Struct, gc=False):
    file_path: str = ""


_decode_file_call = msgspec.json.Decoder(_FileCall).decode
_decode_command = msgspec.json.Decoder(_Command).decode


def call(block: RawBlock, depth: Depth) -> ToolCall:
    tool = recurring((block.name or "")[:80])
    kind, key = _TOOLS.get(tool, ("other", ""))
    if depth == "figures":
        path = _path_in(block.input) if kind in ("read", "edit") else ""
        return ToolCall(block.id or "", kind, tool, len(block.input), target=path, arguments=block.input)
    known = (block.id or "", kind, tool, len(block.input), _call_fingerprint(tool, kind, block.input))
    if depth == "aside":
        return ToolCall(*known, arguments=block.input)
    if kind == "other":
        return ToolCall(*known, _outside_change(tool, block))
    decoded = value_of(block.input)
    arguments = decoded if isinstance(decoded, dict) else {}
    target = arguments.get(key)
    if kind == "run":
        return ToolCall(*known, quoted(target, _COMMAND_CHARS))
    if kind == "read":
        part = (arguments.get("offset"), arguments.get("limit"), arguments.get("pages"))
        return ToolCall(*known, name(target), part=str(part)[:80] if any(part) else "")
    if kind == "edit":
        old = arguments.get("old_string")
        new = arguments.get("new_string")
        change = None
        if isinstance(old, str) and isinstance(new, str):
            change = (_fingerprint(old), _fingerprint(new))
        return ToolCall(*known, name(target), change=change)
    if kind == "plan":
        return ToolCall(*known, quoted(target, LONGEST_MESSAGE))
    told = ""
    if kind != "search":
        told = instructions(arguments.get("prompt") or arguments.get("command") or arguments.get("message"))
    return ToolCall(*known, caption(target), tasks=_tasks(kind, arguments), instructions=told)


def target_of(call: ToolCall) -> str:
    """What a call acts on, also if the call was not parsed in full."""
    if call.arguments is None:
        return call.target
    _, key = _TOOLS.get(call.tool, ("other", ""))
    try:
        return quoted(dig(value_of(call.arguments), key), _COMMAND_CHARS)
    except CorruptRow:
        return ""


def _path_in(arguments: Raw) -> str:
    try:
        return name(_decode_file_call(arguments).file_path)
    except (ValueError, RecursionError):
        return ""


def _call_fingerprint(tool: str, kind: CallKind, arguments: Raw) -> int:
    """Claude words a repeated command's description anew each time, and varies its sleep, so neither counts."""
    asked: Raw | bytes = arguments
    if kind == "run":
        try:
            asked = _SLEEP.sub(b"sleep", _decode_command(arguments).command)
        except (ValueError, RecursionError):
            asked = arguments
    return zlib.crc32(asked, zlib.crc32(tool.encode()))


def output_fingerprint(output: str) -> int:
    """Outputs that differ only in a clock or an elapsed time have the same fingerprint."""
    return _fingerprint("".join(re.sub(_CLOCK, "", output).split()))


def _outside_change(tool: str, block: RawBlock) -> str:
    """The arguments of an MCP tool whose name says that it changes something. Other tools give nothing."""
    if not tool.startswith("mcp__") or not re.match(_CHANGING_TOOL, tool):
        return ""
    arguments = value_of(block.input)
    if not isinstance(arguments, dict):
        return ""
    return caption(", ".join(f'{key}: "{value}"' for key, value in arguments.items()))


def _fingerprint(text: str) -> int:
    """Hash a text. Unlike `hash`, the result is the same in every process, so a checkpoint can store it."""
    return zlib.crc32(text.encode(errors="replace"))


def instructions(text: object) -> str:
    return quoted(text, _INSTRUCTION_CHARS)


def _tasks(kind: CallKind, arguments: dict[str, object]) -> tuple[Task, ...]:
    if kind == "tasks":
        todos = items(arguments.get("todos"))[:100]
        return tuple(Task("", caption(dig(todo, "content")), name(dig(todo, "status"))) for todo in todos)
    if kind == "task":
        task = name(str(arguments.get("taskId")))
        return (Task(task, caption(arguments.get("subject")), name(arguments.get("status"))),)
    return ()


def result(block: RawBlock, details: Raw, depth: Depth) -> ToolResult:
    content = block.content
    images = 0
    if isinstance(content, list):
        images = sum(part.type in ("image", "document") for part in content)
        content = "\n".join([part.text for part in content if isinstance(part.text, str)])
    elif content is None or isinstance(content, Part):
        content = ""
    call_id = block.tool_use_id or ""
    if depth != "all":
        return ToolResult(call_id, content, "failed" if block.is_error else "ok", images)
    if block.is_error:
        if content.startswith(_REFUSALS) or "the user said:\n" in content[: content.find("\n") + 1]:
            return ToolResult(call_id, content, "refused", images, _reason_for_refusing(content))
        return ToolResult(call_id, content, "failed", images)
    return ToolResult(call_id, content, "ok", images, _answers(details), _launch(content, details))


def loads_tools(block: RawBlock) -> bool:
    """Whether a tool result loads tool definitions. Any text beside such a result is the client's."""
    return isinstance(block.content, list) and any(part.type == "tool_reference" for part in block.content)


def _reason_for_refusing(output: str) -> str:
    opening = re.match(_BEFORE_REASON, output)
    if opening is None or output.startswith("<tool_use_error>"):
        return ""
    return quoted(output[opening.end() :].partition(_AFTER_REASON)[0], LONGEST_MESSAGE)


def _answers(raw: Raw) -> str:
    """The user's answers to Claude's questions, each with any note that they added."""
    # Other tools' details can be large, so details are decoded only if they start like a question's.
    if not _QUESTION_FIELD.search(raw, 0, _FIRST_FIELDS):
        return ""
    details = value_of(raw)
    answers = dig(details, "answers")
    if not isinstance(answers, dict):
        return ""
    annotations = dig(details, "annotations")
    annotated = annotations if isinstance(annotations, dict) else {}
    lines = []
    for question in answers | annotated:
        answer = answers.get(question, "")
        if isinstance(answer, list):
            answer = ", ".join(map(str, answer))
        lines.append(f'"{question}"="{answer}"')
        preview = dig(annotated, question, "preview")
        if preview:
            lines.append(f"That option showed: {preview}")
        note = dig(annotated, question, "notes")
        if note:
            lines.append(f"The user added: {note}")
    response = dig(details, "response")
    if response:
        lines.append(f"The user added: {response}")
    return quoted("\n".join(lines), LONGEST_MESSAGE)


def answers_in_output(result: ToolResult) -> str:
    """Find the user's answers in a result that has no details. Each has the form "question"="answer"."""
    output = result.output
    if result.outcome != "ok" or '"="' not in output:
        return ""
    return quoted(output[output.index('"') : output.rindex('"') + 1], LONGEST_MESSAGE)


def _launch(output: str, raw: Raw) -> Launch | None:
    if not output.startswith(_LAUNCHED):
        return None
    details = value_of(raw)
    if output.startswith("Next wakeup"):
        return Launch(WAKEUP, lasts=number(dig(details, "clampedDelaySeconds")))
    job_id = _job_id(output, details)
    if not job_id:
        return None
    lasts = None
    milliseconds = number(dig(details, "timeoutMs"))
    if milliseconds is not None and not dig(details, "persistent"):
        lasts = milliseconds / 1000
    if output.startswith("Spawned successfully"):
        teammate = name(dig(details, "name"), 100) or job_id
        return Launch(teammate, team=name(dig(details, "team_name"), 100), agent_id=job_id)
    return Launch(job_id, lasts, repeats=output.startswith("Scheduled recurring"))


def _job_id(output: str, details: object) -> str:
    for field in _JOB_FIELDS:
        job_id = name(dig(details, field), 100)
        if job_id:
            return job_id
    in_text = re.search(_JOB_IN_TEXT, output[:500])
    return in_text[1] if in_text else ""


def approved_plan(call: ToolCall, result: ToolResult) -> str:
    """The plan that the user approved. The result's copy is preferred, since the user may have edited the plan."""
    from_heading = result.output.partition("## Approved Plan")[2]
    plan = from_heading.partition("\n")[2]
    return quoted(plan, LONGEST_MESSAGE) or call.target


def job_is_over(result: ToolResult) -> bool:
    """Whether the result of polling a background job says that the job has ended."""
    return re.search(r"<status>(?:completed|failed|killed|stopped)</status>", result.output[:1_000]) is not None
