"""Estimates what the requests after a move would have cost if the conversation had taken its other course."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from advisor.history.digest import Digest
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.session.history_records import Request
from advisor.session.meter.cache_clock import WHOLE_READ
from advisor.usage import ONE_HOUR, Tokens


class OtherCourse(Struct, frozen=True):
    """Where the conversation would have stood at its next request."""

    context: int
    cached: int  # The tokens that the request would have found in the cache.
    ttl: int
    compacts_first: bool  # The user was about to compact.
    compact_at: int | None  # The size at which Claude Code would have compacted by itself.
    reread: float  # The tokens that Claude is assumed to read again only because of the move.


def extra_usd(course: OtherCourse, requests: Sequence[Request], digest: Digest, prices: PriceTable) -> float | None:
    """How much more the same requests would have cost. It is negative if they would have cost less."""
    total = 0.0
    context = course.context
    read = course.cached
    reread_left = course.reread
    previous = None
    for request in requests:
        tariff = prices.tariff_for(request.usage)
        if tariff is None:
            return None
        billed = replace(request.usage.tokens, output=0)
        if previous:
            growth = billed.context - previous.context
            read_again = max(0, round(min(growth, reread_left, course.reread / priors.REREAD_REQUESTS)))
            reread_left -= read_again
            read = billed.read
            if billed.read >= WHOLE_READ * previous.cached:
                read += context - previous.context
            context = max(0, context + growth - read_again)

        is_full = course.compact_at is not None and context >= course.compact_at
        if is_full or (previous is None and course.compacts_first):
            total += tariff.cost(summary_request(context, _within(read, context), summary_size(context)))
            context = digest.rebuilt
            read = digest.shared
            reread_left = 0  # After its own compaction, the other course would have read files again too.
        total += tariff.cost(_tokens(context, read, billed, course.ttl)) - tariff.cost(billed)
        previous = billed
    return total


def _tokens(context: int, read: int, billed: Tokens, ttl: int) -> Tokens:
    """A request of another size, sent in the same way as the one that was billed."""
    if not billed.cached:
        return Tokens(input=context)
    uncached = min(billed.input, context)
    read = _within(read, context - uncached)
    written = context - uncached - read
    if billed.write_1h or (ttl == ONE_HOUR and not billed.write_5m):
        return Tokens(read=read, write_1h=written, input=uncached)
    return Tokens(read=read, write_5m=written, input=uncached)


def _within(tokens: int, most: int) -> int:
    return max(0, min(tokens, most))
