"""Reads rows as they were written, for the two jobs that rewrite a conversation: a trim and an undo."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from advisor.claude.transcript import attachments, progress_updates, rows
from advisor.claude.transcript.fields import dig

_ROWS_WITH_BILLS = ("assistant", "progress")  # old clients kept a subagent's replies in progress rows
_BATCH_LINES = 200
# Older clients wrote attachments without their rendered text, and their sessions can be resumed.
_ALWAYS_IN_THE_CONTEXT = (
    *("queued_command", "file", "nested_memory", "invoked_skills", "hook_additional_context"),
    *("plan_mode", "plan_mode_exit", "plan_file_reference"),
    *("skill_listing", "agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta"),
)


class ConversationRow(Struct):
    uuid: str
    role: str
    response: str  # the id that all rows of one reply share
    blocks: list[Any]
    # Something that must not be lost hangs on this row, such as a prompt typed in mid-turn or a rule file.
    has_attachment: bool = False
    update: str = ""  # the progress updates among its thinking blocks
    size: int = 0  # the bytes of its line, and of the hidden rows that hang on it


class _Attachment(Struct):
    type: Any = None


class _Outline(Struct, rename="camel"):
    type: str
    subtype: Any = None
    uuid: str | None = None
    parent_uuid: str | None = None
    is_sidechain: Any = None
    forked_from: Any = None
    id: Any = None
    params: Any = None
    request_ref: Any = None
    thinking_display: Any = None
    attachment: _Attachment | None = None
    rendered: Raw = Raw(b"")
    message: Raw = Raw(b"null")


_decode_outline = msgspec.json.Decoder(_Outline).decode


def conversation_rows(path: Path, uuids: Collection[str]) -> dict[str, ConversationRow]:
    """The rows with these uuids, which are those that the client shows to a plugin. Raises OSError."""
    found: dict[str, ConversationRow] = {}
    holder_of: dict[str, ConversationRow] = {}  # by any row's uuid, the nearest wanted row among its ancestors
    previous: ConversationRow | None = None
    asking_request = None
    with path.open("rb") as file:
        for line in file:
            outline = _outline(line)
            if outline is None:
                if previous and line.strip() and line.endswith(b"\n"):
                    previous.has_attachment = True  # an unreadable line may be one
                continue
            if outline.type == "api-request":
                asking_request = outline.id if progress_updates.are_asked_for(outline.params) else None
            if outline.uuid is None or outline.is_sidechain or outline.uuid in found:
                continue
            if outline.uuid in uuids:
                previous = _conversation_row(outline.uuid, outline)
                previous.size = len(line)
                if progress_updates.are_in_reply(outline.thinking_display, outline.request_ref, asking_request):
                    previous.update = _thinking_text(previous)
                found[outline.uuid] = previous
                holder_of[outline.uuid] = previous
                continue

            # The client hides every other row from a plugin, and drops it with the row that it follows.
            holder = holder_of.get(outline.parent_uuid or "")
            if holder:
                holder_of[outline.uuid] = holder
                holder.size += len(line)
            if _must_stay(outline):
                for row in filter(None, (holder, previous)):
                    row.has_attachment = True
    return found


def lines_before(path: Path, uuid: str | None) -> Iterator[bytes]:
    """The transcript as it was before that row was written. With None, as it was after its last message.

    Raises OSError, or LookupError if there is no such row.
    """
    # Decoding every line would take seconds, so only those that may be that row, or end a batch, are decoded.
    clue = uuid and uuid.encode(errors="replace")
    waiting: list[bytes] = []
    with path.open("rb") as file:
        for line in file:
            if clue and clue in line and _uuid_of(line) == uuid:
                break
            waiting.append(line)
            if len(waiting) >= _BATCH_LINES and _uuid_of(line):
                yield from waiting
                waiting = []
        else:
            if uuid is not None:
                raise LookupError(uuid)
    while waiting and not _uuid_of(waiting[-1]):
        waiting.pop()
    yield from waiting


def _uuid_of(line: bytes) -> str | None:
    outline = _outline(line)
    return outline.uuid if outline else None


def start_of_branch(path: Path, uuid: str) -> str:
    """The first row that was written after a rewind, given any row of the new branch's first prompt.

    The client may write hidden rows ahead of a prompt or a command. Raises OSError, or LookupError.
    """
    start = uuid
    previous = None
    with path.open("rb") as file:
        for line in file:
            outline = _outline(line)
            if outline is None or outline.uuid is None or outline.is_sidechain:
                continue
            if outline.parent_uuid != previous:
                start = outline.uuid
            if outline.uuid == uuid:
                return start
            previous = outline.uuid
    raise LookupError(uuid)


def as_inherited(line: bytes, session_id: str) -> bytes:
    """Marks a row with a bill as paid for by that session, as the client does when it branches one."""
    if b'"assistant"' not in line:  # A progress row has a bill only if it nests a reply.
        return line
    outline = _outline(line)
    if outline is None or outline.type not in _ROWS_WITH_BILLS or outline.forked_from:
        return line
    origin = msgspec.json.encode({"sessionId": session_id, "messageUuid": outline.uuid})
    fields, brace, line_end = line.rpartition(b"}")
    return fields + b',"forkedFrom":' + origin + brace + line_end


def _outline(line: bytes) -> _Outline | None:
    try:
        try:
            return _decode_outline(line)
        except ValueError:
            return _decode_outline(rows.well_formed(line))
    except (ValueError, RecursionError):
        return None


def _conversation_row(uuid: str, outline: _Outline) -> ConversationRow:
    message = rows.value_of(outline.message)
    if not isinstance(message, dict):
        return ConversationRow(uuid, outline.type, "", [None])
    content = message.get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    return ConversationRow(uuid, outline.type, str(message.get("id") or uuid), blocks)


def _thinking_text(row: ConversationRow) -> str:
    texts = [dig(block, "thinking") for block in row.blocks]
    return "\n\n".join(text.strip() for text in texts if isinstance(text, str) and text.strip())


def _must_stay(outline: _Outline) -> bool:
    if outline.type == "system":
        return bool(outline.subtype == "local_command")
    if outline.type == "progress":
        return False
    if outline.attachment is None:
        return True
    kind = outline.attachment.type
    is_in_the_context = len(outline.rendered) > 0 or kind in _ALWAYS_IN_THE_CONTEXT
    return is_in_the_context and kind not in attachments.REPEATED_REMINDERS
