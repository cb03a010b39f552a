"""Parses attachment rows: text that the client adds to the context, and messages that came in mid-turn."""

from typing import Literal

from advisor import locations
from advisor.claude.transcript import speakers, user_rows
from advisor.claude.transcript.events import (
    LONGEST_MESSAGE,
    Attached,
    Event,
    HandedOver,
    Injected,
    Remark,
    SessionLabel,
    Task,
    TaskList,
)
from advisor.claude.transcript.fields import caption, dig, items, name, quoted
from advisor.claude.transcript.rows import Attachment, Row, value_of

# The client sends these again and again, so nothing is lost when a trim drops an old one.
REPEATED_REMINDERS = ("task_reminder", "todo_reminder", "output_style", "total_tokens_reminder", "silent_turn_reminder")
_MOST_TASKS = 100
_SOURCES = {
    "deferred_tools_delta": "list of tools",
    "skill_listing": "list of skills",
    "agent_listing_delta": "list of subagents",
    "mcp_instructions_delta": "instructions of MCP servers",
    "edited_text_file": "notice of an edit to",
    "diagnostics": "diagnostics from the editor",
}
_ROW_ENVELOPE_BYTES = 400  # The ids, the time and the folder take about this much of every row.


def event(row: Row, attachment: Attachment, row_bytes: int, with_text: bool) -> Event | None:
    chars = len(row.rendered)
    match attachment.type:
        case "nested_memory":
            return Injected("rule", chars, (name(attachment.path),))
        case "file" | "compact_file_reference":
            return Injected("file", chars, (name(attachment.filename),))
        case "invoked_skills":
            return Injected("skills-back", chars, tuple(name(dig(skill, "name")) for skill in items(attachment.skills)))
        case "plan_file_reference":
            return Injected("plan-back", chars)
        case "queued_command":
            return _queued(attachment)
        case "task_reminder":
            listed = items(value_of(attachment.content))[:_MOST_TASKS]
            return TaskList(tuple(map(_task, listed)), chars)
        case "hook_additional_context" | "plugin_note":
            notes = [*items(value_of(attachment.content)), *items(attachment.held_content)]
            briefs = [each for each in notes if isinstance(each, str) and user_rows.is_brief(each)]
            if briefs or attachment.plugin == locations.APP:
                return HandedOver(tuple(quoted(each, LONGEST_MESSAGE) for each in briefs or notes))
        case "model":
            model = name(dig(attachment.identity, "modelId"))
            if model:
                return SessionLabel("identity", model)
    if not chars and not with_text:
        return None
    if not chars:
        return Attached(_source(attachment), max(0, row_bytes - _ROW_ENVELOPE_BYTES))
    kind: Literal["reminder", "other"] = "reminder" if attachment.type in REPEATED_REMINDERS else "other"
    return Injected(kind, chars, source=_source(attachment) if with_text else "")


def _source(attachment: Attachment) -> str:
    if attachment.hook_name:
        return f"hook {name(attachment.hook_name, 80)}"
    if attachment.plugin:
        return f"plugin {name(attachment.plugin, 80)}"
    kind = name(attachment.type, 60)
    source = _SOURCES.get(kind, kind.replace("_", " "))
    if attachment.filename:
        return f"{source} {name(attachment.filename)}"
    return source


def _task(listed: object) -> Task:
    return Task(name(str(dig(listed, "id"))), caption(dig(listed, "subject")), name(dig(listed, "status")))


def _queued(attachment: Attachment) -> Event:
    blocks = [dig(block, "text") for block in items(attachment.prompt)] or [attachment.prompt]
    texts = [text for text in blocks if isinstance(text, str)]
    is_prompt = attachment.command_mode in (None, "prompt") and not attachment.is_meta
    if is_prompt and not speakers.is_machine(attachment.origin):
        typed = speakers.typed(texts, attachment.origin)
        if typed:
            return Remark("message", quoted(typed, LONGEST_MESSAGE))
    return speakers.notice("\n".join(texts))
