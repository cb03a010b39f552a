"""Parses assistant rows, and the token counts that they were billed for."""

from advisor.claude.transcript import tools
from advisor.claude.transcript.events import LONGEST_MESSAGE, Quotation, Response, Signal, Synthetic
from advisor.claude.transcript.fields import dig, name, quoted, recurring
from advisor.claude.transcript.rows import CorruptRow, RawMessage, RawUsage, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens, Usage

_PROVIDERS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}  # The start of a message's id shows which cloud served it.
_LIMIT_ERRORS = ("rate_limit", "billing_error")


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


def _bill(raw: RawUsage, model: str, provider: str) -> tuple[tuple[Usage, ...], Usage]:
    """Return the usage of every billed pass of a response, and of the last pass by the conversation's own model."""
    if raw.output_tokens == raw.input_tokens == raw.cache_read_input_tokens == raw.cache_creation_input_tokens == 0:
        # In a copy of a row, the client zeroes the four top-level token counts but not the nested ones.
        return (), usage(RawUsage(), model, raw, provider)
    passes = raw.iterations
    if not passes or len(passes) == 1:
        only = usage(raw, model, raw, provider)
        if not only.tokens.context:
            return (), only
        return (only,), only
    # A response's top-level counts include only some of its passes, so each pass is counted separately.
    bill = [usage(each, each.model or model, raw, provider) for each in passes]
    own = [paid for paid, each in zip(bill, passes, strict=True) if each.type in ("message", "fallback_message")]
    searches = usage(raw, model).searches
    if searches and not any(paid.searches for paid in bill):
        bill.append(Usage(bill[-1].model, Tokens(), searches=searches))
    return tuple(bill), (own or bill)[-1]


def _text_of(message: RawMessage) -> Quotation | str:
    content = message.content or ""
    if not isinstance(content, str):
        content = "\n".join([block.text for block in content if block.text])
    text = content.strip()
    if not text:
        return ""
    if len(text) > LONGEST_MESSAGE:
        return quoted(text, LONGEST_MESSAGE)
    return Quotation(text)


def _synthetic(message: RawMessage, with_text: bool) -> Synthetic:
    content = message.content or ""
    if isinstance(content, str):
        return Synthetic(len(content))
    chars = sum(len(block.text or "") for block in content)
    calls = [tools.call(block) for block in content if with_text and block.type == "tool_use"]
    return Synthetic(chars, tuple(calls))


def response(
    row: Row, message: RawMessage | None, aside: bool, with_text: bool = False
) -> Response | Synthetic | Signal | None:
    if message is None:
        raise CorruptRow
    if message.model == "<synthetic>" or row.is_api_error_message:
        if aside:
            return None
        if not row.is_api_error_message:
            return _synthetic(message, with_text)
        return Signal("hit-limit" if row.error in _LIMIT_ERRORS else "gave-up")
    key = message.id or name(row.request_id) or row.uuid
    if not (key and message.model):
        raise CorruptRow
    provider = _PROVIDERS.get(key[:9], "")
    bill, final = _bill(message.usage or RawUsage(), message.model, provider)
    if not key.startswith("msg_"):
        # A gateway may give every response the same id, so token counts are added to tell responses apart.
        key = f"{key}:{final.tokens.context}:{final.tokens.read}"
    if aside:
        if row.copy_of and not bill:
            return None
        return Response(key, bill, final, aside=True, inherited=bool(row.forked_from))
    blocks = message.content if isinstance(message.content, list) else ()
    searches = sum([block.name == "WebSearch" for block in blocks])
    text: Quotation | str = ""
    calls = []
    if with_text:
        text = _text_of(message)
        calls = [tools.call(block) for block in blocks if block.type == "tool_use"]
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
        inherited=bool(row.forked_from),
        request=name(row.request_ref) if row.request_ref else "",
        ttl_asked=ttl_asked,
        effort=name(row.effort, 20) if row.effort else "",
        miss_reason=miss_reason,
        text=text,
        calls=tuple(calls),
        goes_on="tool_use" in [block.type for block in blocks] or message.stop_reason == "tool_use",
        searches=searches,
        provider=provider,
    )
