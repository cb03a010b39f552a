"""The requests that each move causes, in tokens by class."""

from advisor.baseline import priors
from advisor.pricing.estimates import Sizes
from advisor.pricing.position import Position
from advisor.session.snapshot import Prefix
from advisor.usage import ONE_HOUR, Tokens

_SHORTEST_PROMPT = 10


class Biller:
    """Bills under one guess at the sizes. `late` means that the next request comes after the cache has expired."""

    def __init__(self, position: Position, sizes: Sizes, warm: bool, late: bool = False) -> None:
        self._position = position
        self._snapshot = position.snapshot
        self._sizes = sizes
        self._warm = warm
        self._late = late
        self._survivor = 0 if position.snapshot.rupture in ("model", "effort") else sizes.cold_read

    @property
    def context(self) -> int:
        return self._position.context_by(self._sizes)

    @property
    def after_compaction(self) -> int:
        return min(self._sizes.startup + self._sizes.rebuild, max(self.context, self._sizes.startup))

    def next_request(self) -> Tokens:
        snapshot = self._snapshot
        if snapshot.in_flight:
            return self._send(self.context, self._readable(self.context, self._warm and not self._late))
        if snapshot.prefix.context is None:
            return self.fresh_request(self.context)
        return self._send(self.context, self._readable(snapshot.prefix.cached, self._warm and not self._late))

    def rewound_request(self, prefix: Prefix) -> Tokens:
        if prefix.context is None:
            return self.fresh_request(self.size_of(prefix))
        return self._send(prefix.context, self._readable(prefix.cached, self.holds(prefix) and not self._late))

    def holds(self, prefix: Prefix) -> bool:
        return self._warm and prefix.context is not None and prefix.epoch == self._snapshot.epoch

    def size_of(self, prefix: Prefix) -> int:
        if prefix.context is not None:
            return prefix.context
        return self.after_compaction if prefix.compacted else self._sizes.startup

    def summary_request(self) -> Tokens:
        """Whatever it writes goes to the 5m tier, even in a 1h session. Unsent results go uncached."""
        context, prefix = self.context, self._snapshot.prefix
        history = context if self._snapshot.in_flight else prefix.context or 0
        read = self._readable(history if self._snapshot.in_flight else prefix.cached, self._warm)
        output = round(priors.summary(context) * self._sizes.summary_ratio)
        if self._snapshot.uncached:
            return Tokens(input=context + priors.SUMMARY_INSTRUCTIONS, output=output)
        return Tokens(read, history - read, 0, context - history + priors.SUMMARY_INSTRUCTIONS, output)

    def fresh_request(self, context: int, after_summary: bool = False) -> Tokens:
        """The first request of a new conversation, which reads only the system prompt and tools."""
        # A summary request warms that part, unless it is sent now and the reply then comes late.
        warm = not (self._late and self._warm) if after_summary else self._position.shared_is_warm and not self._late
        return self._send(context, self._readable(min(self._sizes.shared, context), warm), priors.PROMPT_EXTRA)

    def _readable(self, cached: int, warm: bool) -> int:
        return cached if warm else min(self._survivor, cached)

    def _send(self, context: int, read: int, extra: int | None = None) -> Tokens:
        new = max(_SHORTEST_PROMPT, context - read + (self._sizes.prompt_extra if extra is None else extra))
        if self._snapshot.uncached:
            return Tokens(input=read + new)
        return Tokens(read, 0, new) if self._snapshot.ttl == ONE_HOUR else Tokens(read, new)
