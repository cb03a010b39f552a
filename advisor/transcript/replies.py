"""Assistant rows and their usage."""

from advisor.transcript import tools
from advisor.transcript.events import Response, Signal
from advisor.transcript.fields import dig, name, recurring
from advisor.transcript.rows import CorruptRow, Message, RawUsage, Row
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens, Usage
from advisor.words import clean, clip_middle

REPLY_CHARS = 4_000


def usage(raw: RawUsage, model: str, whole: RawUsage | None = None) -> Usage:
    """`whole` is the response's usage where `raw` is one of its iterations."""
    split, whole = raw.cache_creation, whole or raw
    hour = (split and split.ephemeral_1h_input_tokens) or 0
    short = (split and split.ephemeral_5m_input_tokens) or 0
    written = max(raw.cache_creation_input_tokens or 0, hour + short)
    counts = Tokens(
        raw.cache_read_input_tokens or 0, written - hour, hour, raw.input_tokens or 0, raw.output_tokens or 0
    )
    searches = (raw.server_tool_use and raw.server_tool_use.web_search_requests) or 0
    return Usage(recurring(model[:200]), counts, whole.speed == "fast", whole.inference_geo == "us", searches)


def _bill(raw: RawUsage, model: str) -> tuple[tuple[Usage, ...], Usage]:
    """Every pass that was billed, and the last one of the conversation's own model."""
    passes = raw.iterations
    if not passes or len(passes) == 1:
        only = usage(raw, model)
        return (only,), only
    # The top level sums some iterations and omits others, so it is neither the bill nor the context.
    bill = [usage(each, each.model or model, raw) for each in passes]
    own = [paid for paid, each in zip(bill, passes, strict=True) if each.type in ("message", "fallback_message")]
    searches = usage(raw, model).searches
    if searches and not any(paid.searches for paid in bill):
        bill.append(Usage(bill[-1].model, Tokens(), searches=searches))
    return tuple(bill), (own or bill)[-1]


def response(row: Row, message: Message | None, aside: bool, with_text: bool = False) -> Response | Signal | None:
    if message is None:
        raise CorruptRow
    if message.model == "<synthetic>" or row.is_api_error_message:
        return None if aside else Signal("gave-up")
    key = message.id or name(row.request_id) or row.uuid
    if not (key and message.model and message.usage):
        raise CorruptRow
    bill, final = _bill(message.usage, message.model)
    if aside or not final.tokens.context:
        return Response(key, bill, final, aside=True, inherited=bool(row.forked_from))
    content = (message.content or "") if with_text else ""
    if isinstance(content, str):
        said, calls = content, []
    else:
        said = "\n".join([block.text for block in content if block.text])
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
        text=clean(clip_middle(said.strip(), REPLY_CHARS)) if said else "",
        calls=tuple(calls),
        goes_on=bool(calls) or message.stop_reason == "tool_use",
    )
