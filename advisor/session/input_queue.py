"""What is typed while Claude works. Old clients record it only in the rows of their queue."""

from collections import deque

from advisor.transcript.events import Queued

_ATTACHES_SINCE = (2, 1, 100)  # from then on, a message that is delivered in mid-turn has a row of its own
_MOST_WAITING = 100


class InputQueue:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)

    def delivered(self, change: Queued, release: tuple[int, ...]) -> str:
        """The user's words that this change hands to Claude in mid-turn, if any."""
        if not release or release >= _ATTACHES_SINCE:
            return ""
        match change.operation:
            case "enqueue":
                self._waiting.append(change.typed)
            case "dequeue" if self._waiting:  # it starts a turn, which has its row
                self._waiting.popleft()
            case "popAll":  # taken back for editing
                self.clear()
            case "remove":  # all go at once, and a notice can leave with no row, so they cannot be counted off
                words = "\n\n".join(filter(None, self._waiting))
                self.clear()
                return words
        return ""

    def clear(self) -> None:
        self._waiting.clear()
