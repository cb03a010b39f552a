"""The main conversation's size and cache clock, request by request."""

from msgspec.structs import replace

from advisor.baseline import priors
from advisor.baseline.table import PriceTable, canonical
from advisor.session.causes import Between, cause_of
from advisor.session.history import EXPECTED_CAUSES, EXPIRED, Compaction, Rebuild, Request, Turning, TurningKind
from advisor.session.learning import Learner
from advisor.session.snapshot import Prefix, Progress, Rupture, Snapshot
from advisor.transcript.events import Boundary, ModelChosen, RequestSent, Response, Summary
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens, Usage

# Claude Code's own definition of a miss.
_MISS_TOKENS, _MISS_SHARE = 2_000, 0.05
_MISS_MEMORY = 60  # requests
_TURNINGS = 50
_IDLE_COMPACTION_SECONDS = 45 * 60
_LOG_SLACK = 1.0


class Meter:
    def __init__(self, prices: PriceTable) -> None:
        self.requests: list[Request] = []
        self.rebuilds: list[Rebuild] = []
        self.compactions: list[Compaction] = []
        self.turnings: list[Turning] = []
        self.learner = Learner()
        self.prefix = Prefix()
        self.epoch = 0
        self.model: str | None = None
        self.chars_per_token = prices.chars_per_token(None)
        self.ttl: int | None = None
        self.ttl_dropped_at: int | None = None  # the request at which writes went from 1h to 5m
        self.effort = ""
        self.effort_chosen = ""
        self.extended = False
        self.busy = False
        self.unread_requests = 0  # estimated, where the middle of the file was not read
        self.written_5m = 0
        self.lost_to_short_pauses = 0  # tokens that the 1h tier would have kept
        self._prices = prices
        self._unsent_chars = 0.0
        self._typed_chars = 0
        self._kept: int | None = None
        self._opened: float | None = None
        self._sent: tuple[RequestSent, float] | None = None
        self._chosen: ModelChosen | None = None
        self._turning: TurningKind | None = None
        self._prompted = False
        self._results_cleared = False
        self._upgraded = False
        self._continuous = True
        self._reset_at = 0
        self._skipped_at = 0
        self._restarts = 0
        self._missed_at: int | None = None
        self._peak = 0

    def snapshot(self, progress: Progress) -> Snapshot:
        last = self.requests[-1] if self.requests else None
        sent, chosen, count = self._sent, self._chosen, len(self.requests)
        return Snapshot(
            model=(chosen and chosen.model) or (sent and sent[0].model) or self.model,
            fast=last is not None and last.usage.fast,
            us_only=last is not None and last.usage.us_only,
            extended=self.extended,
            prefix=self.prefix,
            epoch=self.epoch,
            unsent=round(self._unsent_chars / self.chars_per_token),
            kept=self._kept,
            ttl=(sent and sent[0].ttl) or self.ttl,
            uncached=last is not None and not last.usage.tokens.cached,
            touched=self._touched(),
            in_flight=sent is not None,
            rupture=None if sent and self.busy else self._rupture(),
            busy=self.busy,
            requests=count + self.unread_requests,
            watched=count,
            since_reset=count - self._reset_at + self.unread_requests * (self._reset_at < self._skipped_at),
            growth=self.learner.growth,
            output=self.learner.output,
            restarts=self._restarts,
            missed_lately=self._missed_at is not None and count - self._missed_at < _MISS_MEMORY,
            compactions=len(self.compactions),
            peak=0 if chosen else self._peak,
            learned=self.learner.learned,
            progress=progress,
        )

    def _touched(self) -> float | None:
        if self._sent:
            return self._sent[1]
        if self.prefix.compacted:  # the summary request keeps the shared part warm
            return self.compactions[-1].started
        return self.requests[-1].start if self.requests else None

    def _rupture(self) -> Rupture | None:
        if self.prefix.compacted:
            return "compacted"
        if self._chosen and self.model:
            return "model" if self._chosen.model else "unclear"
        if self.effort_chosen:
            model = self._prices.model(self.model)
            if model and model.effort_change == "rebuilds":
                return "effort"
        return "rewound" if self.prefix.context and self.prefix.epoch != self.epoch else None

    def opened(self, at: float) -> None:
        self._opened = at if self._opened is None else max(self._opened, at)

    def added(self, chars: int, images: int = 0) -> None:
        self._unsent_chars += chars + images * priors.IMAGE * self.chars_per_token

    def prompted(self, chars: int) -> None:
        self._prompted = self.busy = True
        self._typed_chars = chars
        self.added(chars)

    def sent(self, request: RequestSent, at: float) -> None:
        latest = self._sent[1] if self._sent else (self.requests and self.requests[-1].start) or 0
        if at > latest:
            self._sent, self.busy = (request, at), True

    def request_failed(self) -> None:
        self._sent = None

    def model_chosen(self, chosen: ModelChosen) -> None:
        same = chosen.model and self.model and canonical(chosen.model) == canonical(self.model)
        self._chosen, self.extended = None if same else chosen, chosen.extended

    def effort_was_chosen(self, level: str) -> None:
        self.effort_chosen = "" if level == self.effort or not self.requests else level

    def results_cleared(self) -> None:
        self._results_cleared = True

    def upgraded(self) -> None:
        self._upgraded = True

    def cleared(self) -> None:
        if not self.requests:
            self._turning = "clear"

    def rewound(self, prefix: Prefix) -> None:
        self.prefix, self._unsent_chars, self._turning = prefix, 0, "rewind"

    def skipped(self) -> None:
        """Part of the file was passed over, so the next request cannot be compared with the last."""
        self._continuous, self._sent, self._chosen, self._turning = False, None, None, None
        self.effort_chosen, self._skipped_at = "", len(self.requests)

    def compacted(self, boundary: Boundary, at: float | None) -> None:
        stood = self.snapshot(Progress())
        before = boundary.before or self.prefix.context
        started = at - boundary.seconds if at is not None and boundary.seconds is not None else self._opened or at
        self.compactions.append(
            Compaction(len(self.requests), at, started, boundary.manual, before, boundary.seconds, stood)
        )
        was_idle = (
            started is not None and stood.touched is not None and started - stood.touched > _IDLE_COMPACTION_SECONDS
        )
        if not boundary.manual and not was_idle:
            self.learner.auto_compacted_at(before)
        self.epoch += 1
        self.prefix = Prefix(epoch=self.epoch, compacted=True)
        self._kept, self._unsent_chars, self._sent, self._turning = boundary.kept, 0, None, None
        self._reset_at = len(self.requests)

    def summarised(self, summary: Summary) -> None:
        if self.compactions:
            latest = self.compactions[-1]
            latest.partial, latest.summary_tokens = summary.partial, round(summary.chars / self.chars_per_token)
            self.learner.summaries(self.compactions)

    def match_log(self, logged: list[tuple[float, Usage]]) -> None:
        """Pair the latest compactions with their summary requests, which another file holds."""
        dated = [(each.at, each) for each in self.compactions if each.at is not None]
        for logged_at, usage in logged:
            # A summary may be computed well ahead of its boundary, but is never logged long after it.
            owner = next((each for at, each in dated if at >= logged_at - _LOG_SLACK), None)
            if owner:
                owner.logged = usage
        self.learner.summaries(self.compactions)

    def revised(self, response: Response) -> None:
        """Another row of the latest response."""
        self.busy = response.goes_on
        last = self.requests[-1]
        more = response.final.tokens.output - last.usage.tokens.output
        if more > 0:
            last.usage = response.final
            if self.prefix.context is not None:
                self.prefix = replace(self.prefix, context=self.prefix.context + more)

    def answered(self, response: Response, at: float | None) -> None:
        """The first row of a new response."""
        usage, tokens = response.final, response.final.tokens
        request = Request(response.id, self._start_of(response, at), usage, self._prompted)
        if self._continuous:
            self._compare(request, response)
        if usage.model != self.model:
            self.chars_per_token = self._prices.chars_per_token(usage.model)
            if self.model is not None:
                self._peak = 0
                self.learner.auto_compacted_at(None)
        self._note_tier(tokens, response.ttl_asked)
        self.requests.append(request)
        self.prefix = Prefix(tokens.context + tokens.output, tokens.cached, self.epoch)
        self.model, self.effort, self.busy = usage.model, response.effort, response.goes_on
        self._peak = max(self._peak, tokens.context)
        self._unsent_chars, self._opened, self.effort_chosen = 0, None, ""
        self._sent = self._chosen = self._turning = self._kept = None
        self._prompted = self._results_cleared = self._upgraded = False
        self._continuous = True

    def _start_of(self, response: Response, at: float | None) -> float | None:
        if self._sent and response.request in ("", self._sent[0].id):
            self.extended |= self._sent[0].model.endswith("[1m]")
            return self._sent[1]
        previous = self.requests[-1].start if self.requests else None
        if self._opened is None or (previous is not None and self._opened < previous):
            return at
        return self._opened if at is None else min(self._opened, at)

    def _note_tier(self, tokens: Tokens, asked: int | None) -> None:
        # Where both were written, the conversation's end is on the shorter one.
        written = FIVE_MINUTES if tokens.write_5m else ONE_HOUR if tokens.write_1h else None
        if written and written != self.ttl:
            self.ttl_dropped_at = len(self.requests) if self.ttl == ONE_HOUR else None
        self.ttl = written or self.ttl or asked
        self.written_5m += tokens.write_5m

    def _compare(self, request: Request, response: Response) -> None:
        """Hold a request against the state before it: to learn, and to explain what was not read."""
        tokens, prefix, index = request.usage.tokens, self.prefix, len(self.requests)
        if prefix.compacted:
            self._first_after_compaction(request)
            return
        if self._turning:
            self._record_turning(self._turning, request)
        if prefix.context is None:
            if not self.requests:
                self.learner.first_request(tokens, round(self._typed_chars / self.chars_per_token))
            self._reset_at = index
            return
        previous = self.requests[-1]
        added = tokens.context - prefix.context
        if request.opens_turn and abs(added) < 20_000:
            self.learner.prompt(added)
        if added >= 0:
            output = previous.usage.tokens.output
            self.learner.step(added + output, output, index - self._reset_at)
        expected = min(prefix.cached, tokens.context)
        lost = expected - tokens.read
        if lost >= _MISS_TOKENS and lost > _MISS_SHARE * expected:
            idle = None if request.start is None or previous.start is None else request.start - previous.start
            new_effort = self.effort_chosen or (self.effort and response.effort and self.effort != response.effort)
            rewound = self._turning == "rewind"
            between = Between(idle, added, rewound, self._results_cleared, bool(new_effort), self._upgraded)
            self._rebuilt(Rebuild(index, request, cause_of(response, previous.usage, self.ttl, between), lost, idle))

    def _first_after_compaction(self, request: Request) -> None:
        latest = self.compactions[-1]
        latest.following = latest.following or request
        if not latest.partial and self._turning is None:
            self.learner.after_compaction(request.usage.tokens)

    def _rebuilt(self, rebuild: Rebuild) -> None:
        if rebuild.cause == EXPIRED:
            if not self._turning:
                self._record_turning("cold restart", rebuild.request)
            self.learner.cold_restart(rebuild.request.usage.tokens)
            if self.ttl == FIVE_MINUTES and (rebuild.idle or 0) < ONE_HOUR:
                self.lost_to_short_pauses += rebuild.tokens
        elif rebuild.is_miss:
            self._missed_at = rebuild.index
        self._restarts += rebuild.cause not in EXPECTED_CAUSES
        self.rebuilds.append(rebuild)
        self.epoch += 1

    def _record_turning(self, kind: TurningKind, request: Request) -> None:
        last_start = self.requests[-1].start if self.requests else None
        stood = replace(
            self.snapshot(Progress()), touched=last_start, in_flight=False, rupture=self._rupture(), unsent=0
        )
        self.turnings.append(Turning(kind, stood, request))
        del self.turnings[:-_TURNINGS]
