"""Tool calls and their results, in terms of what they do."""

import msgspec

from advisor.transcript.events import Call, CallKind, Outcome, Result, Task
from advisor.transcript.fields import dig, items, name, text
from advisor.transcript.rows import Block, CorruptRow, Part, well_formed
from advisor.words import clean, clip_middle

# What each tool does, and the argument that names its target.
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
    "Agent": ("agent", "description"),
    "Task": ("agent", "description"),
    "AskUserQuestion": ("ask", ""),
    "ExitPlanMode": ("plan", "plan"),
    "Skill": ("skill", "skill"),
    "TodoWrite": ("tasks", ""),
    "TaskCreate": ("new-task", "subject"),
    "TaskUpdate": ("task", ""),
}
_REFUSALS = ("The user doesn't want to", "Permission ", "Tool permission", "[Request interrupted", "<tool_use_error>")
_ANSWERED = ("User has answered your questions: ", "Your questions have been answered: ")


def call(block: Block) -> Call:
    tool = name(block.name, 80)
    kind, key = _TOOLS.get(tool, ("other", ""))
    call_id, chars = block.id or "", len(block.input)
    if kind == "other":
        return Call(call_id, kind, tool, chars)
    arguments = _arguments(bytes(block.input))
    target = arguments.get(key)
    if kind in ("run", "plan"):
        return Call(call_id, kind, tool, chars, clean(clip_middle(target, 3_000)) if isinstance(target, str) else "")
    if kind == "read":
        part = (arguments.get("offset"), arguments.get("limit"), arguments.get("pages"))
        return Call(call_id, kind, tool, chars, name(target), part=str(part)[:80] if any(part) else "")
    if kind == "edit":
        old, new = arguments.get("old_string"), arguments.get("new_string")
        change = (hash(old), hash(new)) if isinstance(old, str) and isinstance(new, str) else None
        return Call(call_id, kind, tool, chars, name(target), change=change)
    return Call(call_id, kind, tool, chars, name(target), tasks=_tasks(kind, arguments))


def _arguments(raw: bytes) -> dict[str, object]:
    try:
        try:
            value = msgspec.json.decode(raw)
        except ValueError:
            value = msgspec.json.decode(well_formed(raw))
    except (ValueError, RecursionError) as error:
        raise CorruptRow from error
    return value if isinstance(value, dict) else {}


def _tasks(kind: CallKind, arguments: dict[str, object]) -> tuple[Task, ...]:
    if kind == "tasks":
        todos = items(arguments.get("todos"))[:100]
        return tuple(Task("", name(dig(todo, "content")), name(dig(todo, "status"))) for todo in todos)
    if kind == "task":
        return (
            Task(name(str(arguments.get("taskId"))), name(arguments.get("subject")), name(arguments.get("status"))),
        )
    return ()


def result(block: Block) -> Result:
    content, images = block.content, 0
    if isinstance(content, list):
        images = sum(part.type in ("image", "document") for part in content)
        content = "\n".join([part.text for part in content if isinstance(part.text, str)])
    elif content is None or isinstance(content, Part):
        content = ""
    call_id = block.tool_use_id or ""
    if not block.is_error:
        ends = content if len(content) <= 480 else f"{content[:80]}\n[…]\n{content[-400:]}"
        return Result(call_id, len(content), ends, "ok", images, _answers(content))
    outcome: Outcome = "refused" if content.startswith(_REFUSALS) else "failed"
    remark = text(content.partition("the user said:\n")[2].partition("\n\nNote:")[0], 1_500)
    return Result(call_id, len(content), clip_middle(content, 3_000), outcome, images, remark)


def _answers(content: str) -> str:
    if not content.startswith(_ANSWERED):
        return ""
    return text(content.partition(": ")[2].partition(". You can now continue")[0], 1_500)
