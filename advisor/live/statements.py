"""What the user has told us about one session, and for how long each statement holds."""

from msgspec.structs import replace

from advisor.advice import surroundings
from advisor.advice.view import View
from advisor.pricing.position import Hints
from advisor.session.session import Session


class Statements:
    def __init__(self, session_id: str, away_until: float | None = None) -> None:
        self.hints = Hints(away_until=away_until, dismissed=surroundings.dismissed(session_id))
        self.brief_edited_at: float | None = None
        self._session_id = session_id
        self._prompted_at: float | None = None
        self._requests: int | None = None
        self._latest_target_at = 0.0

    def say(self, changes: dict[str, object], now: float) -> None:
        """Raises OSError where a dismissal cannot be stored. It still holds for this run."""
        self.hints = replace(self.hints, **changes)
        if "brief" in changes:
            self.brief_edited_at = now if self.hints.brief else None
        if "dismissed" in changes:
            surroundings.save_dismissed(self._session_id, self.hints.dismissed)

    def answered_by(self, view: View) -> bool:
        """A rewind or a compaction answers "wrong path", and must not bring advice to make another. True after one."""
        latest = next((target.at for target in reversed(view.advice.targets)), None) or 0
        went_back, self._latest_target_at = latest < self._latest_target_at, latest
        if went_back:
            self.hints = replace(self.hints, wrong_path=False, rewind_to=None)
        return went_back

    def current(self, session: Session, now: float) -> Hints:
        """A new prompt ends what was said about the last one, and each request uses up one of those remaining."""
        hints = self.hints
        prompted_at = next((turn.at for turn in reversed(session.work.turns) if turn.prompt), None)
        if prompted_at and self._prompted_at and prompted_at > self._prompted_at:
            hints = replace(hints, done=False, wrong_path=False, rewind_to=None, away_until=None)
        self._prompted_at = prompted_at or self._prompted_at
        if hints.away_until is not None and now >= hints.away_until:
            hints = replace(hints, away_until=None)
        requests = None if session.partial else len(session.meter.requests)
        if hints.remaining is not None and requests and self._requests is not None and requests > self._requests:
            left = hints.remaining - (requests - self._requests)
            hints = replace(hints, remaining=left if left > 0 else None)
        self.hints, self._requests = hints, requests
        return hints
