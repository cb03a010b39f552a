"""Estimates what the requests after a move would have cost if the conversation had taken its other course."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from advisor.history.additions import TRIMMED_FILE, Additions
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
    assumed_reread: float = 0  # The tokens that Claude is taken to look for again, where that cannot be seen.


class Rereading(Struct, frozen=True):
    """What the transcript shows that Claude read again before one request, only because of the move."""

    tokens: int = 0
    was_all_it_did: bool = False  # With no move, there would have been one request fewer.


def rereading(earlier: Sequence[Additions], later: Sequence[Additions]) -> list[Rereading]:
    """For each later request: reads of trimmed files, and the first read of each file that was read earlier."""
    lost = {read.key for each in earlier for read in each.reads}
    found = []
    for additions in later:
        again = [read for read in additions.reads if read.key == TRIMMED_FILE or read.key in lost]
        lost -= {read.key for read in again}
        found.append(Rereading(sum(read.tokens for read in again), bool(again) and len(again) == additions.results))
    return found


def extra_usd(
    course: OtherCourse, requests: Sequence[Request], seen: Sequence[Rereading], digest: Digest, prices: PriceTable
) -> float | None:
    """How much more the same work would have cost. It is negative if it would have cost less."""
    total = 0.0
    context = course.context
    read = course.cached
    assumed_left = course.assumed_reread
    has_compacted = False
    previous = None
    for request, again in zip(requests, seen, strict=True):
        tariff = prices.tariff_for(request.usage)
        if tariff is None:
            return None
        billed = replace(request.usage.tokens, output=0)
        if previous:
            growth = billed.context - previous.context
            # After a compaction of its own, the other course would have read files again too.
            if not has_compacted:
                if again.was_all_it_did and billed.read >= WHOLE_READ * previous.cached:
                    total -= tariff.cost(replace(billed, output=previous.output))
                    assumed_left -= again.tokens
                    previous = request.usage.tokens
                    continue
                assumed = min(assumed_left, course.assumed_reread / priors.REREAD_REQUESTS)
                read_again = max(0, min(growth, round(max(again.tokens, assumed))))
                assumed_left -= read_again
                growth -= read_again
            read = billed.read
            if billed.read >= WHOLE_READ * previous.cached:
                read += context - previous.context
            context = max(0, context + growth)

        is_full = course.compact_at is not None and context >= course.compact_at
        if is_full or (previous is None and course.compacts_first):
            total += tariff.cost(summary_request(context, _within(read, context), summary_size(context)))
            context = digest.rebuilt
            read = digest.shared
            has_compacted = True
        total += tariff.cost(_tokens(context, read, billed, course.ttl)) - tariff.cost(billed)
        previous = request.usage.tokens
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
