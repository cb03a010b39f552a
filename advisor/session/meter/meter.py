"""Tracks the main conversation's size and cache state, request by request."""

from msgspec.structs import replace

from advisor.claude.transcript.events import Boundary, ModelChoice, Response
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable, is_claude
from advisor.session.history_records import EXPIRED, MoveMade, Request, UnloggedKind, UnloggedRequest
from advisor.session.meter import cache_misses
from advisor.session.meter.cache_clock import CacheClock, TimedPing, merged
from advisor.session.meter.cache_misses import Misses
from advisor.session.meter.compactions import Compactions
from advisor.session.meter.meter_reading import CacheBreak, MeterReading, Prefix
from advisor.session.meter.typical_sizes import Learner
from advisor.usage import Tokens, Usage

_DENSEST_CHARS_PER_TOKEN = 1.5  # No text is denser. Further growth has another source, such as new tool definitions.
_LARGEST_PROMPT_EXTRA = 20_000
_RESUME_HITS_SINCE = (2, 1, 200)  # Before this client release, every resume that was seen missed the cache.


class Meter:
    def __init__(self, price_table: PriceTable) -> None:
        self.clock = CacheClock(price_table)
        self.misses = Misses()
        self.learner = Learner()
        self.compactions = Compactions(self.learner)
        self.requests: list[Request] = []
        self.unlogged: list[UnloggedRequest] = []
        self.prefix = Prefix()
        self.chars_per_token = price_table.chars_per_token(None)
        self.release: tuple[int, ...] = ()
        self.in_desktop_app = False
        self.extended = False
        self.busy = False
        self.turn_ended = False  # The latest response ended its turn.
        self.interrupted = False
        self.replied_at: float | None = None
        self.move_made: MoveMade | None = None  # The move that the user has made since the last request.
        self._price_table = price_table
        self._epoch = 0
        self._unsent_chars = 0.0
        self._typed_chars: int | None = None  # The length of the prompt typed since the last request, if any.
        self._reset_at = 0
        self._peak = 0

    def reading(
        self, reported: ModelChoice | None = None, left: bool = False, betas_are_off: bool = False
    ) -> MeterReading:
        """Sum up the session's present state for pricing.

        `reported` is the model, effort and speed that the client reports. `left` says that the client has exited.
        """
        clock = self.clock
        count = len(self.requests)
        choice = clock.choice
        if reported:
            choice = merged(choice, reported)
        coming = clock.next_request(self.prefix, count, choice, self.busy, betas_are_off)

        touched = coming.touched
        reply_cached_at_most = 0
        if self.prefix.compacted and not clock.sent:
            # A compaction's summary request keeps the system prompt and the tools in the cache.
            touched = self.compactions.all[-1].started
        elif coming.readable is None and not coming.cache_break:
            reply_cached_at_most = self._reply_that_may_be_cached()

        reply_cached = 0
        if reply_cached_at_most and self.learner.expects_suggestion:
            reply_cached = reply_cached_at_most
            touched = max(touched or 0, self.replied_at or 0) or None

        cache_break = None
        if not (clock.sent and self.busy):
            has_exited = left or cache_misses.RESUME in self.misses.suspects
            cache_break = self._cache_break(coming.cache_break, has_exited)

        ttl = clock.ttl
        if clock.sent and clock.sent.request.ttl:
            ttl = clock.sent.request.ttl

        region = ""
        uncached = False
        last_start = None
        if self.requests:
            last = self.requests[-1]
            region = last.usage.region
            uncached = not last.usage.tokens.cached
            last_start = last.start

        return MeterReading(
            model=coming.model,
            fast=coming.fast,
            region=region,
            extended=self.extended,
            prefix=self.prefix,
            epoch=self._epoch,
            readable=coming.readable,
            reply_cached=reply_cached,
            reply_cached_at_most=reply_cached_at_most,
            unsent=self.tokens_in(self._unsent_chars),
            kept=self.compactions.kept,
            ttl=ttl,
            uncached=uncached,
            touched=touched,
            last_request=last_start,
            in_flight=clock.sent is not None,
            cache_break=cache_break,
            busy=self.busy,
            requests=count,
            since_reset=count - self._reset_at,
            growth=self.learner.growth,
            output=self.learner.output,
            restarts=self.misses.restarts,
            recent_misses=self.misses.lately(count),
            misses_in_a_row=self.misses.in_a_row(count),
            in_desktop_app=self.in_desktop_app,
            effort_changed=coming.effort_changed,
            foreign=self._is_foreign(coming.model),
            interrupted=self.interrupted,
            compactions=len(self.compactions.all),
            peak=0 if coming.cache_break == "model" else self._peak,
            learned=self.learner.learned,
            release=self.release,
        )

    def tokens_in(self, chars: float) -> int:
        """Estimate how many tokens a text of this length takes on the current model."""
        return round(chars / self.chars_per_token)

    def _is_foreign(self, model: str | None) -> bool:
        """Whether the model is another vendor's, with a cache lifetime or a price that we do not know."""
        if not model or is_claude(model):
            return False
        return not (self.clock.ttl and self._price_table.model(model))

    def _reply_that_may_be_cached(self) -> int:
        """The tokens of the last reply, if the client may have cached them by asking for a prompt suggestion."""
        is_finished = self._typed_chars is not None or not (self.busy or self.interrupted)
        if not (self.requests and is_finished) or self.move_made or self.clock.sent:
            return 0
        if self.learner.rules_out_suggestion:
            return 0
        return self.requests[-1].usage.tokens.output

    def _cache_break(self, by_choice: CacheBreak | None, left: bool) -> CacheBreak | None:
        if self.prefix.compacted:
            return "compacted"
        if by_choice or not self.prefix.context:
            return by_choice
        if left and self.release and self.release < _RESUME_HITS_SINCE:
            return "resumed"
        if self.prefix.epoch != self._epoch:
            return "rewound"
        if cache_misses.LOGIN in self.misses.suspects:
            return "login"
        return None

    def added(self, chars: int, images: int = 0) -> None:
        self._unsent_chars += chars + images * priors.IMAGE * self.chars_per_token

    def prompted(self, chars: int) -> None:
        self.busy = True
        self._typed_chars = chars
        self.added(chars)

    def rewound(self, prefix: Prefix) -> None:
        self.prefix = prefix
        self._unsent_chars = 0
        self.move_made = "rewind"
        self.misses.suspects.add(cache_misses.REWIND)

    def disproves_rewind(self, tokens: Tokens, before: Prefix) -> bool:
        """Whether a request sent, or read from the cache, tokens that the rewind should have dropped."""
        kept = self.prefix.context or 0
        carried = tokens.context - self._unsent_chars / self.chars_per_token
        is_carried = before.context is not None and carried >= before.context > kept + _LARGEST_PROMPT_EXTRA
        return is_carried or tokens.read >= before.cached > kept

    def rewind_undone(self, before: Prefix) -> None:
        self.prefix = before
        self.move_made = None
        self.misses.suspects.discard(cache_misses.REWIND)

    def compacted(self, boundary: Boundary, at: float | None) -> None:
        self.compactions.add(boundary, at, self.clock.opened_at, self.reading())
        self.clock.history_replaced()
        self._epoch += 1
        self.prefix = Prefix(epoch=self._epoch, compacted=True)
        self._unsent_chars = 0
        self.move_made = None
        self._reset_at = len(self.requests)

    def side_request(self, kind: UnloggedKind, at: float | None, written: int, output: int) -> None:
        """Record an estimate for a request that reads the whole conversation but leaves no transcript row."""
        last = self.requests[-1].usage
        tokens = Tokens(last.tokens.cached, written, 0, priors.SIDE_INSTRUCTIONS, output)
        self.unlogged.append(UnloggedRequest(kind, at, Usage(last.model, tokens, last.fast, last.region)))

    def pinged(self, at: float, usage: Usage) -> None:
        self.clock.ping = TimedPing(at, usage)

    def revised(self, response: Response) -> None:
        """Take the higher output count from a later row of the latest response."""
        last = self.requests[-1]
        more = response.final.tokens.output - last.usage.tokens.output
        if more > 0:
            last.usage = response.final
            if self.prefix.context is not None:
                self.prefix = replace(self.prefix, context=self.prefix.context + more)

    def answered(self, response: Response, at: float | None) -> None:
        """Record a new request, given the first row of its response."""
        tokens = response.final.tokens
        request = Request(
            id=response.id,
            start=self.clock.start_of(response, at),
            usage=response.final,
            is_inherited=response.inherited,
            opens_turn=self._typed_chars is not None,
            after_idle=self.turn_ended,
        )
        self._compare(request, response)
        self._note_model(response.final.model)
        self.clock.answered(response, request.start, len(self.requests))
        self.requests.append(request)

        growth = tokens.context - (self.prefix.context or tokens.context)
        most_input = round(self._unsent_chars / _DENSEST_CHARS_PER_TOKEN)
        new_input = max(0, min(growth, most_input))
        self.prefix = Prefix(tokens.context + tokens.output, tokens.cached, self._epoch, answered=new_input)
        self.misses.written_5m += tokens.write_5m
        self._peak = max(self._peak, tokens.context)

        self.misses.suspects.clear()
        self._unsent_chars = 0
        self._typed_chars = None
        self.move_made = None
        self.compactions.kept = None

    def _note_model(self, model: str) -> None:
        clock = self.clock
        if model != clock.model:
            self.chars_per_token = self._price_table.chars_per_token(model)
            if clock.model is not None:
                self._peak = 0
                self.learner.auto_compacted_at(None)
        if clock.sent and clock.sent.request.model.endswith("[1m]"):
            self.extended = True
        elif clock.choice.model:
            self.extended = clock.choice.model.endswith("[1m]")

    def _compare(self, request: Request, response: Response) -> None:
        """Compare a new request with the state before it, to learn sizes and to explain any cache miss."""
        tokens = request.usage.tokens
        prefix = self.prefix
        index = len(self.requests)
        if prefix.compacted:
            self.compactions.followed_by(request, is_typical=self.move_made is None)
            return
        if prefix.context is None:
            if not self.requests:
                self.learner.first_request(tokens, self.tokens_in(self._unsent_chars))
            self._reset_at = index
            return
        previous = self.requests[-1]
        added = tokens.context - prefix.context
        if request.opens_turn:
            self._learn_from_prompt(tokens, previous, added)
        if added >= 0:
            output = previous.usage.tokens.output
            self.learner.step(added + output, output, index - self._reset_at)
        if tokens.read < prefix.cached:
            self._check_for_miss(request, previous, response)

    def _learn_from_prompt(self, tokens: Tokens, previous: Request, added: int) -> None:
        if abs(added) < _LARGEST_PROMPT_EXTRA:
            self.learner.prompt(added)
        earlier = previous.usage.tokens
        if tokens.read < earlier.cached or self.move_made:
            return
        if previous.is_inherited:
            # The other session's later requests have cached the last reply, so reading it shows no prompt suggestion.
            return
        ping = self.clock.ping
        if ping is not None and ping.at > (previous.start or 0):
            # A keep-warm ping caches the last reply too, and must not be mistaken for a prompt suggestion.
            return
        read_the_reply = tokens.read > earlier.context
        self.learner.warm_prompt(read_the_reply)
        if read_the_reply:
            self.side_request("suggestion", self.replied_at, tokens.read - earlier.cached, priors.SUGGESTION_OUTPUT)

    def _check_for_miss(self, request: Request, previous: Request, response: Response) -> None:
        clock = self.clock
        chose_other_effort = clock.choice.effort not in (None, clock.effort)
        used_other_effort = clock.effort and response.effort not in ("", clock.effort)
        if chose_other_effort or used_other_effort:
            self.misses.suspects.add(cache_misses.EFFORT)
        if clock.sent and clock.thinks not in (None, clock.sent.request.thinks):
            self.misses.suspects.add(cache_misses.THINKING)
        rebuild = self.misses.check(
            index=len(self.requests),
            request=request,
            previous=previous,
            prefix=self.prefix,
            ttl=clock.ttl,
            api_reason=response.miss_reason,
        )
        if rebuild is None:
            return
        if rebuild.cause == EXPIRED:
            self.learner.cold_restart(request.usage.tokens)
        self._epoch += 1
