"""The main conversation's size, request by request. It joins the clock, the misses, the compactions and the learner."""

from msgspec.structs import replace

from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable, is_claude
from advisor.session import cache_misses
from advisor.session.cache_clock import CacheClock, merged
from advisor.session.cache_misses import Misses
from advisor.session.compactions import Compactions
from advisor.session.meter_reading import CacheBreak, MeterReading, Prefix
from advisor.session.records import EXPIRED, BilledKind, BilledMove, Request, UnloggedKind, UnloggedRequest
from advisor.session.size_learning import Learner
from advisor.transcript.events import Boundary, ModelChoice, Response
from advisor.usage import Tokens, Usage

_BILLED_MOVES = 50
_DENSEST_CHARS_PER_TOKEN = 1.5  # growth beyond what the rows can hold is not theirs, such as new tool definitions
_LARGEST_PROMPT_EXTRA = 20_000
_RESUME_HITS_SINCE = (2, 1, 200)  # before it, every resume that was seen missed


class Meter:
    def __init__(self, price_table: PriceTable) -> None:
        self.clock = CacheClock(price_table)
        self.misses = Misses()
        self.learner = Learner()
        self.compactions = Compactions(self.learner)
        self.requests: list[Request] = []
        self.billed_moves: list[BilledMove] = []
        self.unlogged: list[UnloggedRequest] = []
        self.prefix = Prefix()
        self.chars_per_token = price_table.chars_per_token(None)
        self.release: tuple[int, ...] = ()
        self.in_desktop_app = False
        self.extended = False
        self.busy = False
        self.turn_ended = False  # with the latest response
        self.interrupted = False
        self.replied_at: float | None = None
        self.move_made: BilledKind | None = None  # since the last request
        self._price_table = price_table
        self._epoch = 0
        self._unsent_chars = 0.0
        self._typed_chars: int | None = None  # of a prompt since the last request
        self._reset_at = 0
        self._peak = 0

    def reading(
        self, reported: ModelChoice | None = None, left: bool = False, betas_are_off: bool = False
    ) -> MeterReading:
        """`reported` is the client's word on the model, effort and speed, and `left` that it has exited since."""
        clock, prefix, count = self.clock, self.prefix, len(self.requests)
        last = self.requests[-1].usage if self.requests else None
        choice = merged(clock.choice, reported) if reported else clock.choice
        coming = clock.next_request(prefix, count, choice, self.busy, betas_are_off)
        touched = coming.touched
        reply_cached = reply_cached_at_most = 0
        if prefix.compacted and not clock.sent:  # the summary request keeps the shared part warm
            touched = self.compactions.all[-1].started
        elif coming.readable is None and not coming.cache_break:
            reply_cached_at_most = self._reply_that_may_be_cached()
        if reply_cached_at_most and self.learner.expects_suggestion:
            reply_cached = reply_cached_at_most
            touched = max(touched or 0, self.replied_at or 0) or None
        cache_break = self._cache_break(coming.cache_break, left or cache_misses.RESUME in self.misses.suspects)
        model = coming.model or ""
        return MeterReading(
            model=coming.model,
            fast=coming.fast,
            region=last.region if last else "",
            extended=self.extended,
            prefix=prefix,
            epoch=self._epoch,
            readable=coming.readable,
            reply_cached=reply_cached,
            reply_cached_at_most=reply_cached_at_most,
            unsent=round(self._unsent_chars / self.chars_per_token),
            kept=self.compactions.kept,
            ttl=(clock.sent and clock.sent[0].ttl) or clock.ttl,
            uncached=last is not None and not last.tokens.cached,
            touched=touched,
            last_request=self.requests[-1].start if self.requests else None,
            in_flight=clock.sent is not None,
            cache_break=None if clock.sent and self.busy else cache_break,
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
            foreign=bool(model) and not is_claude(model) and not (clock.ttl and self._price_table.model(model)),
            interrupted=self.interrupted,
            compactions=len(self.compactions.all),
            peak=0 if coming.cache_break == "model" else self._peak,
            learned=self.learner.learned,
            release=self.release,
        )

    def _reply_that_may_be_cached(self) -> int:
        """A prompt suggestion follows a finished turn at once, and caches its reply."""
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
        if left and () < self.release < _RESUME_HITS_SINCE:
            return "resumed"
        return "rewound" if self.prefix.epoch != self._epoch else None

    def added(self, chars: int, images: int = 0) -> None:
        self._unsent_chars += chars + images * priors.IMAGE * self.chars_per_token

    def prompted(self, chars: int) -> None:
        self.busy, self._typed_chars = True, chars
        self.added(chars)

    def rewound(self, prefix: Prefix) -> None:
        self.prefix, self._unsent_chars, self.move_made = prefix, 0, "rewind"
        self.misses.suspects.add(cache_misses.REWIND)

    def disproves_rewind(self, tokens: Tokens, before: Prefix) -> bool:
        """A request carries, or even reads, what the rewind should have dropped."""
        kept = self.prefix.context or 0
        carried = tokens.context - self._unsent_chars / self.chars_per_token
        is_carried = before.context is not None and carried >= before.context > kept + _LARGEST_PROMPT_EXTRA
        return is_carried or tokens.read >= before.cached > kept

    def rewind_undone(self, before: Prefix) -> None:
        self.prefix, self.move_made = before, None
        self.misses.suspects.discard(cache_misses.REWIND)

    def compacted(self, boundary: Boundary, at: float | None) -> None:
        self.compactions.add(boundary, at, self.clock.opened_at, self.reading())
        self.clock.history_replaced()
        self._epoch += 1
        self.prefix = Prefix(epoch=self._epoch, compacted=True)
        self._unsent_chars, self.move_made, self._reset_at = 0, None, len(self.requests)

    def side_request(self, kind: UnloggedKind, at: float | None, written: int, output: int) -> None:
        """One that reads the whole conversation."""
        last = self.requests[-1].usage
        tokens = Tokens(last.tokens.cached, written, 0, priors.SIDE_INSTRUCTIONS, output)
        self.unlogged.append(UnloggedRequest(kind, at, Usage(last.model, tokens, last.fast, last.region)))

    def pinged(self, at: float, usage: Usage) -> None:
        self.clock.ping = at, usage

    def revised(self, response: Response) -> None:
        """Another row of the latest response."""
        last = self.requests[-1]
        more = response.final.tokens.output - last.usage.tokens.output
        if more > 0:
            last.usage = response.final
            if self.prefix.context is not None:
                self.prefix = replace(self.prefix, context=self.prefix.context + more)

    def answered(self, response: Response, at: float | None) -> None:
        """The first row of a new response."""
        usage, tokens, clock = response.final, response.final.tokens, self.clock
        request = Request(
            response.id, clock.start_of(response, at), usage, self._typed_chars is not None, self.turn_ended
        )
        self._compare(request, response)
        if usage.model != clock.model:
            self.chars_per_token = self._price_table.chars_per_token(usage.model)
            if clock.model is not None:
                self._peak = 0
                self.learner.auto_compacted_at(None)
        if named := (clock.sent and clock.sent[0].model.endswith("[1m]") and clock.sent[0].model) or clock.choice.model:
            self.extended = named.endswith("[1m]")
        clock.answered(response, request.start, len(self.requests))
        self.requests.append(request)
        earlier = self.prefix.context or tokens.context
        answered = max(0, min(tokens.context - earlier, round(self._unsent_chars / _DENSEST_CHARS_PER_TOKEN)))
        self.prefix = Prefix(tokens.context + tokens.output, tokens.cached, self._epoch, answered=answered)
        self.misses.written_5m += tokens.write_5m
        self.misses.suspects.clear()
        self._peak = max(self._peak, tokens.context)
        self._unsent_chars = 0
        self._typed_chars = self.move_made = self.compactions.kept = None

    def _compare(self, request: Request, response: Response) -> None:
        """Hold a request against the state before it: to learn, and to explain what was not read."""
        tokens, prefix, index = request.usage.tokens, self.prefix, len(self.requests)
        if prefix.compacted:
            self.compactions.followed_by(request, is_typical=self.move_made is None)
            return
        if self.move_made:
            self._record(self.move_made, request)
        if prefix.context is None:
            if not self.requests:
                self.learner.first_request(tokens, round(self._unsent_chars / self.chars_per_token))
            self._reset_at = index
            return
        previous, added = self.requests[-1], tokens.context - prefix.context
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
        sent, ping = previous.usage.tokens, self.clock.ping
        was_pinged = ping is not None and ping[0] > (previous.start or 0)  # that caches the reply too
        if tokens.read >= sent.cached and not (self.move_made or was_pinged):
            self.learner.warm_prompt(read_the_reply=tokens.read > sent.context)
            if tokens.read > sent.context:
                self.side_request("suggestion", self.replied_at, tokens.read - sent.cached, priors.SUGGESTION_OUTPUT)

    def _check_for_miss(self, request: Request, previous: Request, response: Response) -> None:
        clock = self.clock
        if clock.choice.effort not in (None, clock.effort) or (
            clock.effort and response.effort not in ("", clock.effort)
        ):
            self.misses.suspects.add(cache_misses.EFFORT)
        if clock.sent and clock.thinks not in (None, clock.sent[0].thinks):
            self.misses.suspects.add(cache_misses.THINKING)
        idle = None if request.start is None or previous.start is None else request.start - previous.start
        index, reason = len(self.requests), response.miss_reason
        rebuild = self.misses.check(index, request, previous, self.prefix, idle, clock.ttl, reason)
        if rebuild is None:
            return
        if rebuild.cause == EXPIRED:
            if not self.move_made:
                self._record("cold restart", request)
            self.learner.cold_restart(request.usage.tokens)
        self._epoch += 1

    def _record(self, kind: BilledKind, request: Request) -> None:
        sent, self.clock.sent = self.clock.sent, None  # the estimate is from before the request
        stood = self.reading()
        self.clock.sent = sent
        if kind == "handoff":
            stood = replace(stood, unsent=stood.unsent - round((self._typed_chars or 0) / self.chars_per_token))
        else:
            stood = replace(stood, unsent=0)
        self.billed_moves.append(BilledMove(kind, replace(stood, model=request.usage.model), request))
        del self.billed_moves[:-_BILLED_MOVES]
