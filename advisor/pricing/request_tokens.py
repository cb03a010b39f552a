"""Counts the tokens that each kind of request would read from the cache, write to the cache, send and receive."""

from advisor.pricing import priors
from advisor.pricing.estimates import Sizes
from advisor.pricing.inputs import PricingInputs
from advisor.session.meter.meter_reading import SWITCHES, Prefix
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens

_SHORTEST_PROMPT = 3  # Every request sends at least this many new tokens.
# A compaction between turns keeps the last reply out of the summary request, which is cached only up to the reply
# before. What lies between the two goes uncached. This is the first release that was seen to do so.
_KEEPS_LAST_REPLY_SINCE = (2, 1, 358)


def summary_request(context: int, read: int, output: int, uncached: int = 0, side_ttl: int = FIVE_MINUTES) -> Tokens:
    """The tokens of a compaction's summary request, which writes to the cache with the subagents' TTL."""
    written = context - uncached - read
    plain_input = uncached + priors.SUMMARY_INSTRUCTIONS
    if side_ttl == ONE_HOUR:
        return Tokens(read=read, write_1h=written, input=plain_input, output=output)
    return Tokens(read=read, write_5m=written, input=plain_input, output=output)


def summary_size(context: float, ratio: float = 1) -> int:
    return round(priors.summary(context) * ratio)


class TokenCounter:
    """Counts the tokens of requests under one guess at the sizes.

    `late` means that the user's next request comes after the cache has expired.
    """

    def __init__(self, inputs: PricingInputs, sizes: Sizes, warm: bool, late: bool = False) -> None:
        self._inputs = inputs
        self._reading = inputs.reading
        self._sizes = sizes
        self._warm = warm
        self._late = late
        self._read_when_cold = sizes.cold_read
        if inputs.reading.cache_break in SWITCHES:
            self._read_when_cold = 0

    @property
    def context(self) -> int:
        return self._inputs.context_by(self._sizes)

    @property
    def after_compaction(self) -> int:
        return min(self._sizes.startup + self._sizes.rebuild, max(self.context, self._sizes.startup))

    def next_request(self) -> Tokens:
        reading = self._reading
        warm = self._warm and not self._late
        if reading.in_flight:
            return self._send(self.context, self._readable(self.context, warm))
        if reading.prefix.context is None:
            return self.fresh_request(self.context)
        return self._send(self.context, self._readable(self._cached, warm))

    def ping(self) -> Tokens:
        """A ping reads what is cached, and adds nothing to the conversation."""
        return Tokens(read=self._cached, input=priors.PING_INPUT, output=priors.PING_OUTPUT)

    @property
    def _cached(self) -> int:
        reading = self._reading
        cached = reading.prefix.cached if reading.readable is None else reading.readable
        if self._sizes.reply_is_cached == "if expected":
            return cached + reading.reply_cached
        if self._sizes.reply_is_cached == "if possible":
            return cached + reading.reply_cached_at_most
        return cached

    def rewound_request(self, prefix: Prefix) -> Tokens:
        if prefix.context is None:
            return self.fresh_request(self.size_of(prefix))
        cached = min(prefix.cached, self._cached)
        warm = self.holds(prefix) and not self._late
        return self._send(prefix.context, self._readable(cached, warm))

    def holds(self, prefix: Prefix) -> bool:
        """Whether the cache still holds an earlier part of the conversation."""
        return self._warm and prefix.context is not None and prefix.epoch == self._reading.epoch

    def size_of(self, prefix: Prefix) -> int:
        if prefix.context is not None:
            return prefix.context
        if prefix.compacted:
            return self.after_compaction
        return self._sizes.startup

    def summary_request(self) -> Tokens:
        context = self.context
        reading = self._reading
        output = summary_size(context, self._sizes.summary_ratio)
        if reading.uncached:
            return summary_request(context, read=0, output=output, uncached=context)

        # Only the history can be cached. The newest results, which follow the history, are sent uncached.
        history = reading.prefix.context or 0
        if reading.in_flight:
            history = context
        if not reading.busy and reading.release >= _KEEPS_LAST_REPLY_SINCE:
            history -= reading.prefix.answered
        cached = history if reading.in_flight else self._cached
        read = min(history, self._readable(cached, self._warm))
        return summary_request(context, read, output, uncached=context - history, side_ttl=self._inputs.side_ttl)

    def fresh_request(self, context: int, after_summary: bool = False) -> Tokens:
        """The first request of a new conversation, which reads only the system prompt and tools from the cache."""
        warm = self._inputs.shared_is_warm and not self._late
        if after_summary:
            # A summary request caches the system prompt and tools. They expire again if the user then replies late.
            warm = not (self._late and self._warm)
        shared = min(self._sizes.shared, context)
        return self._send(context, self._readable(shared, warm), priors.PROMPT_EXTRA)

    def _readable(self, cached: int, warm: bool) -> int:
        if warm:
            return cached
        return min(self._read_when_cold, cached)

    def _send(self, context: int, read: int, extra: int | None = None) -> Tokens:
        if extra is None:
            extra = self._sizes.prompt_extra
        new = max(_SHORTEST_PROMPT, context - read + extra)
        if self._reading.uncached:
            return Tokens(input=read + new)
        if self._reading.ttl == ONE_HOUR:
            return Tokens(read=read, write_1h=new)
        return Tokens(read=read, write_5m=new)
