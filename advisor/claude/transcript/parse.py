"""Parses one line of a transcript into one entry."""

from functools import lru_cache
from typing import Literal

from advisor.claude.transcript import attachments, replies, rows, speakers, tools, user_rows
from advisor.claude.transcript.events import (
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
from advisor.claude.transcript.fields import caption, dig, items, moment, name, number, quoted, recurring
from advisor.claude.transcript.rows import CompactMetadata, NestedRow, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_NOTHING = Entry(None)

# The depth says how much of a row to parse: only its "spend", its "figures" without text, or "all".
Depth = Literal["spend", "figures", "all"]


def parse(line: bytes, depth: Depth = "all") -> Entry:
    """Parse a transcript line. Raises CorruptRow."""
    row = rows.decode(line)
    if row is None:
        return _NOTHING
    at = moment(row.timestamp)
    if depth == "spend" or row.is_sidechain:
        return Entry(_side_spend(row), at)

    kind = row.type
    with_text = depth == "all"
    event: Event | None
    place = None
    opens_request = False
    is_rebuilt = False
    if kind == "assistant":
        event = replies.response(row, row.message, aside=False, with_text=with_text)
        if not (isinstance(event, Response) and event.goes_on):
            place = _place(row)
    elif kind == "user":
        event = user_rows.event(row, with_text=with_text)
        opens_request = True
        if not isinstance(event, ToolResults):
            place = _place(row)
        # A plugin's new prompts and its rebuilt rows are both marked as a hook's, but only prompts have an origin.
        is_rebuilt = row.row_source == "hook" and not row.origin
    elif kind == "attachment" and row.attachment:
        event = attachments.event(row, row.attachment, len(line), with_text)
        # A record of deferred tools is timestamped when the response arrives, not before the request.
        opens_request = row.attachment.type != "deferred_tools_record"
    elif kind == "system":
        event = _system(row)
        opens_request = True
    elif kind == "progress":
        return Entry(_side_spend(row), at, row.uuid, row.parent_uuid)
    else:
        return Entry(_bookkeeping(row), at, row.uuid, row.parent_uuid)
    copy_of = name(row.copy_of) if row.copy_of else ""
    return Entry(event, at, row.uuid, row.parent_uuid, opens_request, place, copy_of, is_rebuilt)


def is_claude_row(entry: Entry, line: bytes) -> bool:
    """Whether a parsed line was written by Claude Code, and is not just any JSON with a `type` field."""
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
    # Before 2.1.100, the client nested a subagent's responses in progress rows.
    if isinstance(nested, NestedRow) and nested.type == "assistant":
        return replies.response(row, nested.message, aside=True)
    call = row.attachment
    if call and call.type == "model_call":
        if call.came and call.came.usage:
            call_id = row.uuid or row.timestamp or ""
            return CallBilled(call_id, source=name(call.source, 40), usage=replies.usage(call.came.usage, ""))
        if call.sent and call.sent.model:
            return CallSent(name(call.sent.model, 200))
    return None


def _system(row: Row) -> Event | None:
    if row.subtype == "compact_boundary":
        facts = row.compact_metadata or CompactMetadata()
        seconds = None if facts.duration_ms is None else facts.duration_ms / 1000
        return Boundary(
            manual=facts.trigger == "manual", before=facts.pre_tokens, kept=facts.post_tokens, seconds=seconds
        )
    content = row.content if isinstance(row.content, str) else ""
    if row.subtype == "local_command":
        return user_rows.command_event(content)
    # The client logs an informational row when a plugin rewinds or clears the conversation.
    if row.subtype == "informational" and content.endswith(": rewound the conversation"):
        return Signal("rewound")
    if row.subtype == "informational" and content.endswith(": cleared the conversation"):
        return SlashCommand("clear")
    if row.subtype == "scheduled_task_fire":
        job_id = name(row.task_id, 100) or tools.WAKEUP
        return Notice(chars=0, ended=(job_id,), scheduled=tools.instructions(row.prompt))
    if row.subtype == "away_summary":
        return Recap(len(content))
    if row.subtype == "microcompact_boundary":
        return Signal("results-cleared")
    if row.subtype == "api_error":
        return Signal("request-failed")
    return None


def _request_sent(row: Row) -> RequestSent:
    ttl = None
    cache_marks = items(row.cache_control)
    if cache_marks:
        ttl = ONE_HOUR if dig(cache_marks[-1], "value", "ttl") == "1h" else FIVE_MINUTES
    model = name(dig(row.params, "model"), 200)
    thinks = dig(row.params, "thinking", "type") not in (None, "disabled")
    return RequestSent(name(row.id), model, ttl, thinks)


def _queued(operation: str, content: str) -> Queued:
    if speakers.is_notice(content):
        return Queued(operation, ended=speakers.ended_jobs(content))
    return Queued(operation, quoted(speakers.typed([content], None), LONGEST_MESSAGE))


def _title(value: object) -> str:
    return _masked_title(value) if isinstance(value, str) else ""


@lru_cache(maxsize=16)  # The client writes a session's title again after every turn.
def _masked_title(text: str) -> str:
    return caption(text, 200)


def _bookkeeping(row: Row) -> Event | None:
    match row.type:
        case "api-request" if name(row.query_source).startswith(("repl_main_thread", "sdk")):
            return _request_sent(row)
        case "ai-title" | "summary":
            return SessionLabel("title", _title(row.ai_title or row.summary))
        case "custom-title":
            return SessionLabel("own-title", _title(row.custom_title))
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
