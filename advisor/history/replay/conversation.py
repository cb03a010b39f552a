"""A simulated conversation and its cache. It bills each request and each move, and decides nothing."""

import math
from copy import copy

from msgspec.structs import replace

from advisor.brief import user_words
from advisor.history.replay.trace import Step, Trace
from advisor.history.replay.world import (
    BRIEF_TOKENS,
    OUTPUT_PER_READ,
    REREAD_TOKENS,
    TOKENS_PER_READ,
    Bill,
    Policy,
    World,
)
from advisor.pricing import context_limits, priors
from advisor.pricing.context_limits import RESERVE, STANDARD, Limits
from advisor.pricing.price_table import Tariff
from advisor.pricing.request_tokens import summary_request, summary_size
from advisor.session.meter.meter_reading import MeterReading
from advisor.trim.trim_choice import NEWEST_TOKENS, STUB_TOKENS, TrimChoice
from advisor.usage import ONE_HOUR, Tokens


class Conversation:
    """One way through a trace, so far. Every model in the trace must have a price."""

    def __init__(self, world: World, policy: Policy, trace: Trace) -> None:
        self.world = world
        self.policy = policy
        self.trace = trace
        self.bill = Bill()
        self.context = trace.startup + trace.inherited  # The size of the latest request, or what a reset left.
        self.cached = 0
        self.touched = -math.inf
        if trace.inherited_at is not None and trace.steps[0].reset is None:
            self.cached = self.context
            self.touched = trace.inherited_at
        self.last: Step | None = None
        self.requests = 0
        self.since_reset = 0
        self.shared = round(priors.SHARED_SHARE * trace.startup)
        self.ttl = policy.ttl or trace.steps[0].ttl
        self._untrimmed: list[Step] = []
        self._before_last: Step | None = None
        self._typed_chars = 0
        self._left_to_reread = 0
        self._peak = max(step.size for step in trace.steps)
        self._use_model_of(trace.steps[0])

    def fork(self) -> "Conversation":
        """A copy that goes its own way from here, with nothing billed yet."""
        other = copy(self)
        other.bill = Bill()
        other._untrimmed = list(self._untrimmed)
        return other

    def is_warm(self, at: float) -> bool:
        return at - self.touched < self.ttl

    @property
    def is_full(self) -> bool:
        """Whether Claude Code would compact before the next request."""
        return self.context >= self._trigger and self.since_reset > 0

    @property
    def newest_input(self) -> int:
        """The tokens of the prompt or tool results that the last reply answered."""
        if self.last is None or self._before_last is None:
            return 0
        return max(0, self.last.growth - self._before_last.output)

    def follow_the_user(self, step: Step) -> None:
        """Repeats what the user really did before this request: a switch of model, or a reset."""
        if step.reset and not step.reset_was_automatic:
            self._repeat_reset(step)
        if self.world.model is None and (step.model, step.fast, step.region) != self._kind:
            self._use_model_of(step)
            self.cached = 0

    def request(self, step: Step) -> Tokens:
        if self._left_to_reread:
            step = self._with_rereading(step)
        self.context += step.growth
        read = self._readable(step.at)
        if read > self.context:  # A ping cached a reply that the real client then dropped.
            read = self.context
        if step.missed:
            read = min(read, self.trace.cold_read)
        self.ttl = self.policy.ttl or step.ttl
        tokens = self._written(read, self.context, 0, step.output)

        self._untrimmed.append(step)
        self._typed_chars += step.typed_chars
        self.cached = self.context
        self.touched = step.at
        self._before_last = self.last
        self.last = step
        self.requests += 1
        self.since_reset += 1
        return self._pay(tokens)

    def ping(self, at: float, is_mid_turn: bool) -> Tokens:
        """Refreshes the cache. In mid-turn the newest message is sent uncached, and so drops out of the cache."""
        whole = self.context + (self.last.output if self.last else 0)
        if is_mid_turn:
            self.cached = min(self.cached, self.context - self.newest_input)
            tokens = Tokens(self.cached, 0, 0, whole - self.cached + priors.PING_INPUT, priors.PING_OUTPUT)
        else:
            tokens = self._written(self.cached, whole, priors.PING_INPUT, priors.PING_OUTPUT)
            self.cached = whole
        self.touched = at
        self.bill.pings += 1
        return self._pay(tokens)

    def compact(self, at: float, adds_user_words: bool = False) -> Tokens:
        read = min(self._readable(at), self.context)
        tokens = self._pay(summary_request(self.context, read, summary_size(self.context)))
        kept = priors.REBUILD
        if adds_user_words:
            kept += round(min(self._typed_chars, user_words.BUDGET_CHARS) / self.chars_per_token)
        self.touched = at
        self.bill.summaries += 1
        self._start_again(kept)
        return tokens

    def hand_off(self) -> None:
        self.bill.handoffs += 1
        self._start_again(BRIEF_TOKENS)

    def trim_choice(self, unsent: int = 0) -> TrimChoice:
        """What a trim would remove now, when `unsent` tokens have come in since the last request."""
        older = self._untrimmed[: self._first_of_the_newest(unsent)]
        moved = sum([step.movable - step.stubs * STUB_TOKENS for step in older])
        thinking = sum([step.thinking for step in self._untrimmed])
        return TrimChoice(moved_tokens=moved, thinking_tokens=thinking)

    def trim(self, unsent: int = 0) -> None:
        choice = self.trim_choice(unsent)
        newest = self._untrimmed[self._first_of_the_newest(unsent) :]
        self._untrimmed = [replace(step, growth=step.growth - step.thinking, thinking=0) for step in newest]
        self.context -= choice.removed_tokens
        self.cached = min(self.cached, self.shared)
        self.since_reset = 0
        self._left_to_reread += choice.reread_tokens
        self.bill.trims += 1

    def _first_of_the_newest(self, unsent: int) -> int:
        """The index of the oldest step that a trim leaves whole."""
        index = len(self._untrimmed)
        tokens_after = unsent
        while index > 0 and tokens_after < NEWEST_TOKENS:
            index -= 1
            tokens_after += self._untrimmed[index].growth - self._untrimmed[index].thinking
        return index

    def _with_rereading(self, step: Step) -> Step:
        """What a reset makes Claude read again comes in as tool output, spread over the requests that follow."""
        requests_left = max(1, priors.REREAD_REQUESTS - self.since_reset)
        tokens = self._left_to_reread // requests_left
        self._left_to_reread -= tokens
        # It also takes requests of its own, each of which reads the whole context. A share of one is paid here.
        self._pay(Tokens(read=self.context, output=OUTPUT_PER_READ), times=tokens / TOKENS_PER_READ)
        if tokens < STUB_TOKENS:
            return replace(step, growth=step.growth + tokens)
        return replace(step, growth=step.growth + tokens, movable=step.movable + tokens, stubs=step.stubs + 1)

    def _start_again(self, kept: int) -> None:
        self.context = self.trace.startup + kept
        self.cached = self.shared
        self.since_reset = 0
        self._untrimmed = []
        self._left_to_reread = REREAD_TOKENS

    def _written(self, read: int, whole: int, uncached: int, output: int) -> Tokens:
        """A request that writes what it does not read, at the conversation's tier."""
        if self.ttl == ONE_HOUR:
            return Tokens(read, 0, whole - read, uncached, output)
        return Tokens(read, whole - read, 0, uncached, output)

    def _readable(self, at: float) -> int:
        if self.is_warm(at):
            return self.cached
        return min(self.trace.cold_read, self.context)

    def _repeat_reset(self, step: Step) -> None:
        size_after = max(0, step.size - step.growth)
        if size_after >= self.context:
            return
        if step.reset != "summary":
            self._cut(size_after)
            if step.reset == "trim":
                self.cached = min(self.cached, self.shared)
            return
        self.compact(step.at)
        # The trace already holds what the real summary left, and what Claude really read again.
        self.context = size_after
        self._left_to_reread = 0

    def _cut(self, size: int) -> None:
        while self._untrimmed and self.context > size:
            self.context -= self._untrimmed.pop().growth
        self.context = size
        self.cached = min(self.cached, size)

    def _use_model_of(self, step: Step) -> None:
        price_table = self.world.setup.price_table
        self._kind = (step.model, step.fast, step.region)
        if self.world.model:
            self._kind = (self.world.model, False, "")
        self.model, self.fast, self.region = self._kind
        tariff = price_table.tariff(*self._kind)
        if tariff is None:
            raise ValueError(f"{self.model} has no price")
        self.tariff: Tariff = tariff
        self._weighed_tariff = tariff.with_read_weight(self.world.read_weight)
        self.chars_per_token = price_table.chars_per_token(self.model)
        self.limits = self._limits()
        # With auto-compaction off, the user has to compact when the model's own window is full.
        self._trigger = self.limits.compact_at or (self.limits.window or math.inf) - RESERVE

    def _limits(self) -> Limits:
        world = self.world
        # A real session's peak shows whether it had the long window, but says nothing of today's trigger.
        reading = MeterReading(
            model=self.model,
            extended=self.trace.has_long_window,
            peak=min(self._peak, STANDARD + 1),
        )
        limits = context_limits.resolve(reading, world.setup, world.settings, None)
        if self.policy.window is None or limits.is_switched_off:
            return limits
        window = min(self.policy.window, limits.window or self.policy.window)
        return replace(limits, compact_at=window - RESERVE)

    def _pay(self, tokens: Tokens, times: float = 1) -> Tokens:
        usd = self.tariff.cost(tokens)
        weighed_usd = usd if self._weighed_tariff is self.tariff else self._weighed_tariff.cost(tokens)
        self.bill.list_usd += times * usd
        self.bill.cost += times * weighed_usd
        return tokens
