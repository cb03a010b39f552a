"""Parses one line of a transcript into one entry."""

from functools import lru_cache

from advisor.claude.transcript import attachments, progress_updates, replies, rows, speakers, tools, user_rows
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
from advisor.claude.transcript.rows import CompactMetadata, Depth, NestedRow, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR

_NOTHING = Entry(None)


def parse(line: bytes, depth: Depth = "all", asking_request: str | None = None) -> Entry:
    """Parse a transcript line. Raises CorruptRow.

    `asking_request` is the id of the latest request, if that asked for progress updates.
    """
    row = rows.decode(line)
    if row is None:
        return _NOTHING
    at = moment(row.timestamp)
    if depth == "aside":
        return Entry(_subagents_own(row), at)
    if row.is_sidechain:
        return Entry(_side_spend(row), at)

    kind = row.type
    event: Event | None
    place = None
    opens_request = False
    is_rebuilt = False
    if kind == "assistant":
        event = replies.response(row, row.message, depth, asking_request)
        if not (isinstance(event, Response) and event.goes_on):
            place = _place(row)
    elif kind == "user":
        event = user_rows.event(row, depth)
        opens_request = True
        if not isinstance(event, ToolResults):
            place = _place(row)
        # A plugin's new prompts and its rebuilt rows are both marked as a hook's, but only prompts have an origin.
        is_rebuilt = row.row_source == "hook" and not row.origin
    elif kind == "attachment" and row.attachment:
        event = attachments.event(row, row.attachment, len(line), with_text=depth == "all")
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
    fields = [row.cwd, row.git_branch, row.version, row.entrypoint]
    if row.team_name:
        fields += [row.team_name, row.agent_name]
    return Place(*[recurring(field[:500]) if isinstance(field, str) else "" for field in fields])


def _subagents_own(row: Row) -> Event | None:
    """A row of a subagent's own file, or of the log of side calls."""
    if row.type == "assistant":
        return replies.response(row, row.message, "aside")
    if row.type == "user" and row.message and row.message.content is not None:
        return user_rows.event(row, "aside")
    return _side_spend(row)


def _side_spend(row: Row) -> Event | None:
    """The bill in a row that is no part of the conversation whose file it is in."""
    # Before 2.1.100, the client nested a subagent's responses in progress rows.
    nested = row.data and row.data.message
    holder = nested if isinstance(nested, NestedRow) else row
    if holder.type == "assistant":
        response = replies.response(row, holder.message, "aside")
        return response if isinstance(response, Response) else None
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
    if row.subtype == "model_refusal_fallback" and row.api_refusal_category in replies.BILLED_REFUSALS:
        return Signal("decline-was-billed")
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
    return RequestSent(name(row.id), model, ttl, thinks, progress_updates.are_asked_for(row.params))


def _queued(operation: str, content: str) -> Queued:
    if speakers.is_notice(content):
        notice = speakers.notice(content)
        return Queued(operation, ended=notice.ended, idle=notice.idle)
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
