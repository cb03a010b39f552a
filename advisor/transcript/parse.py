"""One line to one entry."""

from typing import Literal

from advisor.transcript import attachments, replies, rows, speakers, tools, user_rows
from advisor.transcript.events import (
    LONGEST_MESSAGE,
    Boundary,
    CallBilled,
    CallSent,
    Entry,
    Event,
    Exited,
    Notice,
    Place,
    Queued,
    Recap,
    RequestSent,
    Response,
    SessionLabel,
    Signal,
    SlashCommand,
    ToolResults,
)
from advisor.transcript.fields import caption, dig, items, moment, name, number, quoted, recurring
from advisor.transcript.rows import CompactMetadata, NestedRow, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_NOTHING = Entry(None)

# How much of a row matters: in a subagent's file only its spend, and for a report no text.
Depth = Literal["spend", "figures", "all"]


def parse(line: bytes, depth: Depth = "all") -> Entry:
    """Raises CorruptRow."""
    row = rows.decode(line)
    if row is None:
        return _NOTHING
    kind, at = row.type, moment(row.timestamp)
    if depth == "spend" or row.is_sidechain:
        return Entry(_side_spend(row), at)
    event: Event | None
    original = name(row.copy_of) if row.copy_of else ""
    if kind == "assistant":
        event = replies.response(row, row.message, aside=False, with_text=depth == "all")
        mid_turn = isinstance(event, Response) and event.goes_on
        return Entry(event, at, row.uuid, row.parent_uuid, False, None if mid_turn else _place(row), original)
    if kind == "user":
        event = user_rows.event(row, with_text=depth == "all")
        place = None if isinstance(event, ToolResults) else _place(row)
        is_rebuilt = row.row_source == "hook" and not row.origin  # a prompt that a plugin sends has an origin
        return Entry(event, at, row.uuid, row.parent_uuid, True, place, original, is_rebuilt)
    if kind == "attachment" and row.attachment:
        # This one is stamped when the response arrives.
        opens = row.attachment.type != "deferred_tools_record"
        return Entry(attachments.event(row, row.attachment), at, row.uuid, row.parent_uuid, opens, None, original)
    if kind == "system":
        return Entry(_system(row), at, row.uuid, row.parent_uuid, True, None, original)
    return Entry(_side_spend(row) if kind == "progress" else _bookkeeping(row), at, row.uuid, row.parent_uuid)


def is_claude_row(entry: Entry, line: bytes) -> bool:
    """Whether a line that parsed is Claude Code's, and not any JSON with a `type`."""
    return entry.event is not None or b'"sessionId"' in line or b'"file-history-snapshot"' in line


def belongs_to(line: bytes, session_id: str) -> bool:
    return f'"{session_id}"'.encode(errors="replace") in line


def _place(row: Row) -> Place | None:
    if not row.cwd:
        return None
    fields = (row.cwd, row.git_branch, row.version, row.entrypoint)
    return Place(*[recurring(field[:500]) if isinstance(field, str) else "" for field in fields])


def _side_spend(row: Row) -> Event | None:
    if row.type == "assistant":
        return replies.response(row, row.message, aside=True)
    nested = row.data and row.data.message
    if isinstance(nested, NestedRow) and nested.type == "assistant":  # subagents before 2.1.100
        return replies.response(row, nested.message, aside=True)
    call = row.attachment
    if call and call.type == "model_call":
        if call.came and call.came.usage:
            return CallBilled(
                row.uuid or row.timestamp or "", name(call.source, 40), replies.usage(call.came.usage, "")
            )
        if call.sent and call.sent.model:
            return CallSent(name(call.sent.model, 200))
    return None


def _system(row: Row) -> Event | None:
    if row.subtype == "compact_boundary":
        facts = row.compact_metadata or CompactMetadata()
        seconds = None if facts.duration_ms is None else facts.duration_ms / 1000
        return Boundary(facts.trigger == "manual", facts.pre_tokens, facts.post_tokens, seconds)
    content = row.content if isinstance(row.content, str) else ""
    if row.subtype == "local_command":
        return user_rows.command_event(content)
    if row.subtype == "informational" and content.endswith(": rewound the conversation"):  # by a plugin
        return Signal("rewound")
    if row.subtype == "informational" and content.endswith(": cleared the conversation"):
        return SlashCommand("clear")
    if row.subtype == "scheduled_task_fire":
        return Notice(0, (name(row.task_id, 100) or tools.WAKEUP,), tools.instructions(row.prompt))
    if row.subtype == "away_summary":
        return Recap(len(content))
    if row.subtype == "microcompact_boundary":
        return Signal("results-cleared")
    return Signal("request-failed") if row.subtype == "api_error" else None


def _queued(operation: str, content: str) -> Queued:
    if speakers.is_notice(content):
        return Queued(operation, ended=speakers.ended_jobs(content))
    return Queued(operation, quoted(speakers.typed([content], None), LONGEST_MESSAGE))


def _bookkeeping(row: Row) -> Event | None:
    match row.type:
        case "api-request" if name(row.query_source).startswith(("repl_main_thread", "sdk")):
            marks = items(row.cache_control)
            ttl = None if not marks else ONE_HOUR if dig(marks[-1], "value", "ttl") == "1h" else FIVE_MINUTES
            thinks = dig(row.params, "thinking", "type") not in (None, "disabled")
            return RequestSent(name(row.id), name(dig(row.params, "model"), 200), ttl, thinks)
        case "ai-title" | "summary":
            return SessionLabel("title", caption(row.ai_title or row.summary, 200))
        case "custom-title":
            return SessionLabel("own-title", caption(row.custom_title, 200))
        case "api-request-route":
            return SessionLabel("provider", name(row.provider, 40))
        case "pr-link":
            return SessionLabel("pull-request", name(row.pr_url))
        case "continued-in":
            return SessionLabel("successor", name(row.continued_in_session_id, 100))
        case "queue-operation":
            return _queued(name(row.operation, 20), row.content if isinstance(row.content, str) else "")
        case "cost-state":
            return Exited(number(row.total_cost_usd))
    return None
