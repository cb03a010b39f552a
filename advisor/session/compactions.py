"""A session's compactions, each with its summary and its bill."""

from advisor.session.meter_reading import MeterReading
from advisor.session.records import Compaction, Request
from advisor.session.size_learning import Learner
from advisor.transcript.events import Boundary, Response
from advisor.usage import Usage

_IDLE_SECONDS = 45 * 60  # an automatic one after so long a pause says nothing of the trigger
_SLACK_SECONDS = 1.0
_SAME_SIZE = 0.95


class Compactions:
    def __init__(self, learner: Learner) -> None:
        self.all: list[Compaction] = []
        self.kept: int | None = None  # the messages that the latest left, until a request measures them
        self._learner = learner
        self._logged: list[tuple[float, Usage]] = []

    def add(self, boundary: Boundary, at: float | None, opened: float | None, stood: MeterReading) -> None:
        before = boundary.before or stood.prefix.context
        started = at - boundary.seconds if at is not None and boundary.seconds is not None else opened or at
        self.all.append(Compaction(stood.requests, at, started, boundary.manual, before, boundary.seconds, stood))
        self.kept = boundary.kept

    def summarised(self, tokens: int, partial: bool) -> None:
        """Only a summary teaches anything: a plugin prunes when it likes, and to any size."""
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
        """Our own count of the rows after the latest boundary. Each count can fall short, so the larger stands."""
        self.kept = max(self.kept or 0, tokens)

    def logged(self, at: float, usage: Usage) -> None:
        """A summary request's bill, which another file holds."""
        self._logged.append((at, usage))
        self._match_log()

    def preserved(self, response: Response, at: float | None) -> bool:
        """Whether a reply after the latest boundary is one from before it, kept with its old usage."""
        latest, tokens = self.all[-1], response.final.tokens
        if at is not None and latest.at is not None and at < latest.at - _SLACK_SECONDS:
            return True
        return bool(latest.before and not latest.partial and tokens.read >= _SAME_SIZE * latest.before)

    def followed_by(self, request: Request, is_typical: bool) -> None:
        latest = self.all[-1]
        latest.following = latest.following or request
        if is_typical and not latest.partial:
            self._learner.after_compaction(request.usage.tokens)

    def _match_log(self) -> None:
        dated = [(each.at, each) for each in self.all if each.at is not None]
        for logged_at, usage in self._logged:
            # A summary may be computed well ahead of its boundary, but is never logged long after it.
            owner = next((each for at, each in dated if at >= logged_at - _SLACK_SECONDS), None)
            if owner and owner.has_summary:
                owner.logged = usage
        self._learner.summaries([each for each in self.all if each.has_summary])


def _was_idle(compaction: Compaction) -> bool:
    started = compaction.started
    touched = compaction.reading.touched
    return started is not None and touched is not None and started - touched > _IDLE_SECONDS
