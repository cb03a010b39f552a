"""Records a session's compactions, each with its summary and its bill."""

from advisor.claude.transcript.events import Boundary, Response
from advisor.session.history_records import Compaction, Request
from advisor.session.meter.meter_reading import MeterReading
from advisor.session.meter.typical_sizes import Learner
from advisor.usage import Usage

# An automatic compaction after so long a pause may be due to the pause, not to the context's size.
_IDLE_SECONDS = 45 * 60
_SLACK_SECONDS = 1.0
_SAME_SIZE = 0.95


class Compactions:
    def __init__(self, learner: Learner) -> None:
        self.all: list[Compaction] = []
        # The tokens of messages that the last compaction left, until a request measures them.
        self.kept: int | None = None
        self._learner = learner
        self._logged: list[tuple[float, Usage]] = []

    def add(self, boundary: Boundary, at: float | None, opened: float | None, reading: MeterReading) -> None:
        before = boundary.before or reading.prefix.context
        started = opened or at
        if at is not None and boundary.seconds is not None:
            started = at - boundary.seconds
        compaction = Compaction(
            index=reading.requests,
            at=at,
            started=started,
            manual=boundary.manual,
            before=before,
            seconds=boundary.seconds,
            reading=reading,
        )
        self.all.append(compaction)
        self.kept = boundary.kept

    def summarised(self, tokens: int, partial: bool) -> None:
        """Record the latest compaction's summary, and learn from it. Pruning by a plugin teaches nothing."""
        if not self.all:
            return
        latest = self.all[-1]
        latest.has_summary = True
        latest.partial = partial
        latest.summary_tokens = tokens
        if not latest.manual and not _was_idle(latest):
            self._learner.auto_compacted_at(latest.before)
        self._match_log()

    def kept_rows(self, tokens: int) -> None:
        """Take our own count of the tokens that a compaction kept, if higher than the client's. Both can fall short."""
        self.kept = max(self.kept or 0, tokens)

    def logged(self, at: float, usage: Usage) -> None:
        """Record the bill of a summary request, which comes from the client's log of side calls."""
        self._logged.append((at, usage))
        self._match_log()

    def preserved(self, response: Response, at: float | None) -> bool:
        """Whether a reply after the latest compaction is an older reply, kept with its old token counts."""
        latest = self.all[-1]
        tokens = response.final.tokens
        if at is not None and latest.at is not None and at < latest.at - _SLACK_SECONDS:
            return True
        return bool(latest.before and not latest.partial and tokens.read >= _SAME_SIZE * latest.before)

    def followed_by(self, request: Request, is_typical: bool) -> None:
        latest = self.all[-1]
        latest.following = latest.following or request
        if is_typical and not latest.partial:
            self._learner.after_compaction(request.usage.tokens)

    def _match_log(self) -> None:
        for logged_at, usage in self._logged:
            owner = self._first_compaction_after(logged_at)
            if owner and owner.has_summary:
                owner.logged = usage
        self._learner.summaries([each for each in self.all if each.has_summary])

    def _first_compaction_after(self, logged_at: float) -> Compaction | None:
        # A summary may be computed well before its compaction, but is never logged long after the compaction.
        for compaction in self.all:
            if compaction.at is not None and compaction.at >= logged_at - _SLACK_SECONDS:
                return compaction
        return None


def _was_idle(compaction: Compaction) -> bool:
    started = compaction.started
    touched = compaction.reading.touched
    return started is not None and touched is not None and started - touched > _IDLE_SECONDS
