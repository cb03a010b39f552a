"""The fields that we read from a transcript row. All others are skipped without being decoded."""

import json
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Raw, Struct, field

Count = Annotated[int, Meta(ge=0, le=10**10)] | None

# How much of a row to parse: "all", its "figures" without text, or what is needed of a conversation "aside", such as a
# subagent's: its bills, and enough of its calls to notice a loop.
Depth = Literal["aside", "figures", "all"]

READ_TYPES = frozenset(
    {"user", "assistant", "system", "attachment", "progress", "api-request", "api-request-route"}
    | {"ai-title", "custom-title", "summary", "pr-link", "continued-in", "cost-state", "queue-operation"}
)
_SKIPPED_ROW_STARTS = (
    b'{"type":"api-request-blob"',
    b'{"type":"api-request-shape"',
    b'{"type":"file-history-',
    b'{"type":"call-',
)


class CacheCreation(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = None
    ephemeral_1h_input_tokens: Count = None


class ServerTools(Struct, gc=False):
    web_search_requests: Count = None


class RawUsage(Struct, gc=False):
    input_tokens: Count = None
    output_tokens: Count = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: CacheCreation | None = None
    server_tool_use: ServerTools | None = None
    speed: str | None = None
    inference_geo: str | None = None
    iterations: "list[RawUsage] | None" = None
    type: str | None = None  # Only an entry in `iterations` has a type.
    model: str | None = None  # Only an entry in `iterations` names a model.


class Part(Struct, gc=False):
    type: Any = None
    text: Any = None


class RawBlock(Struct, gc=False):
    type: str | None = None
    text: str | None = None
    thinking: Raw = Raw(b"null")  # Most thinking is reasoning, which is never decoded.
    trigger: Any = None  # Only a fallback block has one. It says why the first model declined.
    id: str | None = None
    name: str | None = None
    input: Raw = Raw(b"{}")
    tool_use_id: str | None = None
    content: str | list[Part] | Part | None = None
    is_error: Any = None


class RawMessage(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[RawBlock] | None = None
    stop_reason: Any = None
    stop_details: Any = None
    usage: RawUsage | None = None
    diagnostics: Any = None


class ModelCall(Struct, gc=False):
    model: str | None = None
    usage: RawUsage | None = None


class Attachment(Struct, gc=False):
    type: str | None = None
    source: Any = None
    sent: ModelCall | None = None
    came: ModelCall | None = None
    path: Any = None
    filename: Any = None
    prompt: Any = None
    skills: Any = None
    identity: Any = None
    origin: Any = None
    content: Raw = Raw(b"null")  # An attachment's content can be a whole file, so it is decoded only when needed.
    held_content: Any = field(default=None, name="heldContent")
    plugin: Any = None
    hook_name: Any = field(default=None, name="hookName")
    command_mode: Any = field(default=None, name="commandMode")
    is_meta: Any = field(default=None, name="isMeta")


class NestedRow(Struct, gc=False):
    type: str | None = None
    message: RawMessage | None = None


class Progress(Struct, gc=False):
    message: NestedRow | str | None = None


class CompactMetadata(Struct, rename="camel", gc=False):
    trigger: Any = None
    pre_tokens: Count = None
    post_tokens: Count = None
    duration_ms: Count = None


class Row(Struct, rename="camel", gc=False):
    """One transcript row. Fields that we can do without are `Any`, so that a new shape there does not lose the row."""

    type: str
    subtype: Any = None
    uuid: str | None = None
    parent_uuid: str | None = ""  # The parent is an empty string when the field is absent, and None for a root.
    timestamp: str | None = None
    is_sidechain: Any = None
    message: RawMessage | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    compact_metadata: CompactMetadata | None = None
    rendered: Raw = Raw(b"")
    content: Any = None
    operation: Any = None
    is_meta: Any = None
    is_compact_summary: Any = None
    is_api_error_message: Any = None
    error: Any = None
    quota_limits: Any = None
    api_refusal_category: Any = None
    thinking_display: Any = None
    team_name: Any = None
    agent_name: Any = None
    summarize_metadata: Any = None
    origin: Any = None
    prompt_source: Any = None
    tool_use_result: Raw = Raw(b"null")
    forked_from: Any = None
    copy_of: Any = None
    row_source: Any = None
    request_id: Any = None
    request_ref: Any = None
    prompt_cache_requested: Any = None
    effort: Any = None
    id: Any = None
    query_source: Any = None
    params: Any = None
    cache_control: Any = None
    provider: Any = None
    ai_title: Any = None
    custom_title: Any = None
    summary: Any = None
    pr_url: Any = None
    task_id: Any = None
    prompt: Any = None
    total_cost_usd: Any = field(default=None, name="totalCostUSD")
    continued_in_session_id: Any = None
    cwd: Any = None
    git_branch: Any = None
    version: Any = None
    entrypoint: Any = None


class _Kind(Struct):
    type: str


# Decoding is lax, because a gateway may write a count as 3.0 or "3".
_decode_row = msgspec.json.Decoder(Row, strict=False).decode
_decode_kind = msgspec.json.Decoder(_Kind).decode


class CorruptRow(Exception):
    """The line is no JSON row, or is a row we rely on with a field of the wrong type."""


def decode(line: bytes) -> Row | None:
    """The row on this line, or None for one that we have no use for."""
    if line.startswith(_SKIPPED_ROW_STARTS) and line.endswith(b"}\n"):
        return None
    try:
        try:
            return _decode_row(line)
        except ValueError:
            line = well_formed(line)
        return _decode_row(line) if _decode_kind(line).type in READ_TYPES else None
    except (ValueError, RecursionError) as error:
        raise CorruptRow from error


def value_of(raw: Raw) -> object:
    """Decode a field that was left as raw JSON. Raises CorruptRow."""
    try:
        try:
            return msgspec.json.decode(raw)
        except ValueError:
            return msgspec.json.decode(well_formed(bytes(raw)))
    except (ValueError, RecursionError) as error:
        raise CorruptRow from error


def well_formed(data: bytes) -> bytes:
    """Rewrite JSON without the things that msgspec refuses: a BOM, invalid UTF-8 and lone surrogates."""
    value = json.loads(data.decode("utf-8-sig", "replace"))
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "replace")
