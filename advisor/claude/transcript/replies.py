"""Parses assistant rows, and the token counts that they were billed for."""

from itertools import zip_longest

from msgspec import Struct

from advisor.claude.transcript import progress_updates, tools
from advisor.claude.transcript.events import (
    LONGEST_MESSAGE,
    LimitReached,
    Quotation,
    Response,
    Signal,
    Synthetic,
    ToolCall,
)
from advisor.claude.transcript.fields import dig, name, number, quoted, recurring
from advisor.claude.transcript.rows import CorruptRow, Depth, RawBlock, RawMessage, RawUsage, Row, value_of
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens, Usage

_PROVIDERS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}  # The start of a message's id shows which cloud served it.
_LIMIT_ERRORS = ("rate_limit", "billing_error")
# A request that a model declines before any output is billed only if the reason is one of these.
BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")


def usage(raw: RawUsage, model: str, whole: RawUsage | None = None, provider: str = "") -> Usage:
    """Convert the API's token counts. If `raw` is one pass of a response, `whole` is the whole response's usage."""
    whole = whole or raw
    write_1h = 0
    write_5m = 0
    if raw.cache_creation:
        write_1h = raw.cache_creation.ephemeral_1h_input_tokens or 0
        write_5m = raw.cache_creation.ephemeral_5m_input_tokens or 0
    # Cache writes that name no tier are counted as five-minute writes.
    write_5m = max(write_5m, (raw.cache_creation_input_tokens or 0) - write_1h)
    read = raw.cache_read_input_tokens or 0
    tokens = Tokens(read, write_5m, write_1h, raw.input_tokens or 0, raw.output_tokens or 0)
    searches = 0
    if raw.server_tool_use:
        searches = raw.server_tool_use.web_search_requests or 0
    region = "us" if whole.inference_geo == "us" else provider
    return Usage(recurring(model[:200]), tokens, whole.speed == "fast", region, searches)


class _Bill(Struct, gc=False):
    paid: tuple[Usage, ...]
    final: Usage  # The last pass by the conversation's own model.
    declined: tuple[Usage, ...] = ()


def _bill(message: RawMessage, model: str, provider: str) -> _Bill:
    raw = message.usage or RawUsage()
    if raw.output_tokens == raw.input_tokens == raw.cache_read_input_tokens == raw.cache_creation_input_tokens == 0:
        # In a copy of a row, the client zeroes the four top-level token counts but not the nested ones.
        return _Bill((), usage(RawUsage(), model, raw, provider))
    if (raw.iterations and len(raw.iterations) > 1) or message.stop_reason == "refusal":
        return _bill_by_pass(message, raw, model, provider)
    only = usage(raw, model, raw, provider)
    return _Bill((only,) if only.tokens.context else (), only)


def _bill_by_pass(message: RawMessage, raw: RawUsage, model: str, provider: str) -> _Bill:
    """A response's top-level counts include only some of its passes, so each pass is counted separately."""
    passes = raw.iterations or [raw]
    paid = []
    declined = []
    final = None
    for each, following in zip_longest(passes, passes[1:]):
        counted = usage(each, each.model or model, raw, provider)
        was_declined = following.type == "fallback_message" if following else message.stop_reason == "refusal"
        if was_declined and not counted.tokens.output:
            declined.append(counted)
        else:
            paid.append(counted)
        if each.type in ("message", "fallback_message"):
            final = counted
    final = final or counted

    if not paid:
        paid.append(Usage(final.model, Tokens()))  # An empty bill would mean that the cost is unknown.
    searches = usage(raw, model).searches
    if searches and not any(each.searches for each in paid):
        paid.append(Usage(paid[-1].model, Tokens(), searches=searches))
    reasons = [dig(message.stop_details, "category"), *(dig(block.trigger, "category") for block in _blocks(message))]
    if any(reason in BILLED_REFUSALS for reason in reasons):
        return _Bill((*paid, *declined), final)
    return _Bill(tuple(paid), final, tuple(declined))


def _blocks(message: RawMessage) -> list[RawBlock]:
    if isinstance(message.content, list):
        return message.content
    return [RawBlock("text", message.content)]


def _text_of(blocks: list[RawBlock], has_updates: bool) -> Quotation | str:
    """What Claude said to the user."""
    texts = []
    for block in blocks:
        said = value_of(block.thinking) if has_updates and block.type == "thinking" else block.text
        if said and isinstance(said, str):
            texts.append(said)
    text = "\n".join(texts).strip()
    if not text:
        return ""
    if len(text) > LONGEST_MESSAGE:
        return quoted(text, LONGEST_MESSAGE)
    return Quotation(text)


def _length(block: RawBlock) -> int:
    if block.type == "tool_use":
        return len(block.input)
    if block.type == "thinking":
        return len(block.thinking)
    return len(block.text or "")


def _synthetic(blocks: list[RawBlock], depth: Depth) -> Synthetic:
    chars = sum(len(block.text or "") for block in blocks)
    calls = [tools.call(block, depth) for block in blocks if block.type == "tool_use"]
    return Synthetic(chars, tuple(calls), _text_of(blocks, has_updates=False))


def _failure(row: Row) -> LimitReached | Signal:
    if row.error not in _LIMIT_ERRORS:
        return Signal("gave-up")
    return LimitReached(name(dig(row.quota_limits, "rateLimitType"), 40), number(dig(row.quota_limits, "resetsAt")))


def response(
    row: Row, message: RawMessage | None, depth: Depth, asking_request: str | None = None
) -> Response | Synthetic | LimitReached | Signal | None:
    """`asking_request` is the id of the latest request, if that asked for progress updates."""
    if message is None:
        raise CorruptRow
    blocks = _blocks(message)
    if row.is_api_error_message:
        return _failure(row)
    if (message.id or "").startswith("msg_hook_"):  # A plugin answered in the model's place, with no request.
        if all(block.type != "tool_use" for block in blocks) and not row.copy_of:
            return Signal("stopped-by-plugin")
        return None if depth == "aside" else _synthetic(blocks, depth)
    if message.model == "<synthetic>":
        return None if depth == "aside" else _synthetic(blocks, depth)
    key = message.id or name(row.request_id) or row.uuid
    if not (key and message.model):
        raise CorruptRow
    provider = _PROVIDERS.get(key[:9], "")
    billed = _bill(message, message.model, provider)
    bill = billed.paid
    final = billed.final
    if not key.startswith("msg_"):
        # A gateway may give every response the same id, so token counts are added to tell responses apart.
        key = f"{key}:{final.tokens.context}:{final.tokens.read}"
    if depth == "aside" and row.copy_of and not bill:
        return None

    calls: tuple[ToolCall, ...] = ()
    searches = 0
    has_words = False
    for block in blocks:
        if block.type == "tool_use":
            calls += (tools.call(block, depth),)
            searches += block.name == "WebSearch"
        else:
            has_words = True
    text: Quotation | str = ""
    if has_words and depth != "aside":
        text = _text_of(blocks, progress_updates.are_in_reply(row.thinking_display, row.request_ref, asking_request))
    ttl_asked = None
    if row.prompt_cache_requested == "1h":
        ttl_asked = ONE_HOUR
    elif row.prompt_cache_requested == "5m":
        ttl_asked = FIVE_MINUTES
    miss_reason = ""
    if message.diagnostics:
        miss_reason = name(dig(message.diagnostics, "cache_miss_reason", "type"), 60)
    return Response(
        key,
        bill,
        final,
        aside=depth == "aside",
        inherited=bool(row.forked_from),
        request=name(row.request_ref) if row.request_ref else "",
        ttl_asked=ttl_asked,
        effort=name(row.effort, 20) if row.effort else "",
        miss_reason=miss_reason,
        text=text,
        calls=calls,
        goes_on=bool(calls) or message.stop_reason == "tool_use",
        searches=searches,
        provider=provider,
        declined=billed.declined,
        uncounted_chars=None if message.stop_reason else sum(map(_length, blocks)),
    )
