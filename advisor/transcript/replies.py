"""Assistant rows and their usage."""

from advisor.transcript import tools
from advisor.transcript.events import LONGEST_MESSAGE, Quotation, Response, Signal, Synthetic
from advisor.transcript.fields import dig, name, quoted, recurring
from advisor.transcript.rows import CorruptRow, RawMessage, RawUsage, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens, Usage

_PROVIDERS = {"msg_bdrk_": "bedrock", "msg_vrtx_": "vertex"}  # by the start of a message's id
_LIMIT_ERRORS = ("rate_limit", "billing_error")


def usage(raw: RawUsage, model: str, whole: RawUsage | None = None, provider: str = "") -> Usage:
    """`whole` is the response's usage where `raw` is one of its iterations."""
    split, whole = raw.cache_creation, whole or raw
    hour = (split and split.ephemeral_1h_input_tokens) or 0
    short = (split and split.ephemeral_5m_input_tokens) or 0
    written = max(raw.cache_creation_input_tokens or 0, hour + short)
    counts = Tokens(
        raw.cache_read_input_tokens or 0, written - hour, hour, raw.input_tokens or 0, raw.output_tokens or 0
    )
    searches = (raw.server_tool_use and raw.server_tool_use.web_search_requests) or 0
    region = "us" if whole.inference_geo == "us" else provider
    return Usage(recurring(model[:200]), counts, whole.speed == "fast", region, searches)


def _bill(raw: RawUsage, model: str, provider: str) -> tuple[tuple[Usage, ...], Usage]:
    """Every pass that was billed, and the last one of the conversation's own model."""
    if raw.output_tokens == raw.input_tokens == raw.cache_read_input_tokens == raw.cache_creation_input_tokens == 0:
        # The client zeroes these four in a copy of a row, but leaves the nested counts as they were.
        return (), usage(RawUsage(), model, raw, provider)
    passes = raw.iterations
    if not passes or len(passes) == 1:
        only = usage(raw, model, raw, provider)
        return (only,) if only.tokens.context else (), only
    # The top level sums some iterations and omits others, so it is neither the bill nor the context.
    bill = [usage(each, each.model or model, raw, provider) for each in passes]
    own = [paid for paid, each in zip(bill, passes, strict=True) if each.type in ("message", "fallback_message")]
    searches = usage(raw, model).searches
    if searches and not any(paid.searches for paid in bill):
        bill.append(Usage(bill[-1].model, Tokens(), searches=searches))
    return tuple(bill), (own or bill)[-1]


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
        if aside or not row.is_api_error_message:
            return None if aside else _synthetic(message, with_text)
        return Signal("hit-limit" if row.error in _LIMIT_ERRORS else "gave-up")
    key = message.id or name(row.request_id) or row.uuid
    if not (key and message.model):
        raise CorruptRow
    provider = _PROVIDERS.get(key[:9], "")
    bill, final = _bill(message.usage or RawUsage(), message.model, provider)
    if not key.startswith("msg_"):  # a gateway's own id, which may be the same for every response
        key = f"{key}:{final.tokens.context}:{final.tokens.read}"
    if aside:
        if row.copy_of and not bill:
            return None
        return Response(key, bill, final, aside=True, inherited=bool(row.forked_from))
    blocks = message.content if isinstance(message.content, list) else ()
    searches = sum([block.name == "WebSearch" for block in blocks])
    content = (message.content or "") if with_text else ""
    if isinstance(content, str):
        said, calls = content.strip(), []
    else:
        said = "\n".join([block.text for block in content if block.text]).strip()
        calls = [tools.call(block) for block in content if block.type == "tool_use"]
    asked = row.prompt_cache_requested
    return Response(
        key,
        bill,
        final,
        inherited=bool(row.forked_from),
        request=name(row.request_ref) if row.request_ref else "",
        ttl_asked=ONE_HOUR if asked == "1h" else FIVE_MINUTES if asked == "5m" else None,
        effort=name(row.effort, 20) if row.effort else "",
        miss_reason=name(dig(message.diagnostics, "cache_miss_reason", "type"), 60) if message.diagnostics else "",
        text=quoted(said, LONGEST_MESSAGE) if len(said) > LONGEST_MESSAGE else said and Quotation(said),
        calls=tuple(calls),
        goes_on="tool_use" in [block.type for block in blocks] or message.stop_reason == "tool_use",
        searches=searches,
        provider=provider,
    )
