"""The requests that a move can cause, in tokens by class."""

from advisor.baseline import priors
from advisor.pricing.estimates import Sizes
from advisor.pricing.inputs import PricingInputs
from advisor.session.meter_reading import SWITCHES, Prefix
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens

_SHORTEST_PROMPT = 3  # tokens
# A compaction between turns keeps the last reply out of the summary request, which is cached only up to the reply
# before. What lies between the two goes uncached. This is the first release that was seen to do so.
_KEEPS_LAST_REPLY_SINCE = (2, 1, 358)


def summary_request(context: int, read: int, output: int, uncached: int = 0, side_ttl: int = FIVE_MINUTES) -> Tokens:
    """Whatever it writes goes to the subagents' tier, and not to the session's. The newest results go uncached."""
    written = context - uncached - read
    plain_input = uncached + priors.SUMMARY_INSTRUCTIONS
    if side_ttl == ONE_HOUR:
        return Tokens(read=read, write_1h=written, input=plain_input, output=output)
    return Tokens(read=read, write_5m=written, input=plain_input, output=output)


def summary_size(context: float, ratio: float = 1) -> int:
    return round(priors.summary(context) * ratio)


class Biller:
    """Bills under one guess at the sizes. `late` means that the next request comes after the cache has expired."""

    def __init__(self, inputs: PricingInputs, sizes: Sizes, warm: bool, late: bool = False) -> None:
        self._inputs = inputs
        self._reading = inputs.reading
        self._sizes = sizes
        self._warm = warm
        self._late = late
        self._survivor = 0 if inputs.reading.cache_break in SWITCHES else sizes.cold_read

    @property
    def context(self) -> int:
        return self._inputs.context_by(self._sizes)

    @property
    def after_compaction(self) -> int:
        return min(self._sizes.startup + self._sizes.rebuild, max(self.context, self._sizes.startup))

    def next_request(self) -> Tokens:
        reading = self._reading
        if reading.in_flight:
            return self._send(self.context, self._readable(self.context, self._warm and not self._late))
        if reading.prefix.context is None:
            return self.fresh_request(self.context)
        return self._send(self.context, self._readable(self._cached, self._warm and not self._late))

    def ping(self) -> Tokens:
        """It reads what is cached, and adds nothing to the conversation."""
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
        return self._send(
            prefix.context, self._readable(min(prefix.cached, self._cached), self.holds(prefix) and not self._late)
        )

    def holds(self, prefix: Prefix) -> bool:
        return self._warm and prefix.context is not None and prefix.epoch == self._reading.epoch

    def size_of(self, prefix: Prefix) -> int:
        if prefix.context is not None:
            return prefix.context
        return self.after_compaction if prefix.compacted else self._sizes.startup

    def summary_request(self) -> Tokens:
        context, reading = self.context, self._reading
        history = context if reading.in_flight else reading.prefix.context or 0
        if not reading.busy and reading.release >= _KEEPS_LAST_REPLY_SINCE:
            history -= reading.prefix.answered
        read = min(history, self._readable(history if reading.in_flight else self._cached, self._warm))
        output = summary_size(context, self._sizes.summary_ratio)
        if reading.uncached:
            return summary_request(context, 0, output, context)
        return summary_request(context, read, output, context - history, self._inputs.side_ttl)

    def fresh_request(self, context: int, after_summary: bool = False) -> Tokens:
        """The first request of a new conversation, which reads only the system prompt and tools."""
        # A summary request warms that part, unless it is sent now and the reply then comes late.
        warm = not (self._late and self._warm) if after_summary else self._inputs.shared_is_warm and not self._late
        return self._send(context, self._readable(min(self._sizes.shared, context), warm), priors.PROMPT_EXTRA)

    def _readable(self, cached: int, warm: bool) -> int:
        return cached if warm else min(self._survivor, cached)

    def _send(self, context: int, read: int, extra: int | None = None) -> Tokens:
        new = max(_SHORTEST_PROMPT, context - read + (self._sizes.prompt_extra if extra is None else extra))
        if self._reading.uncached:
            return Tokens(input=read + new)
        return Tokens(read, 0, new) if self._reading.ttl == ONE_HOUR else Tokens(read, new)
