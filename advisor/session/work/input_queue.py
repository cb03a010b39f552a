"""Recovers what the user typed while Claude was working. Old clients record such text only in queue rows."""

from collections import deque

from advisor.claude.transcript.events import Queued

# From this client release on, a message delivered in mid-turn has a transcript row of its own.
_ATTACHES_SINCE = (2, 1, 100)
_MOST_WAITING = 100


class InputQueue:
    def __init__(self) -> None:
        self._waiting: deque[str] = deque(maxlen=_MOST_WAITING)

    def delivered(self, change: Queued, release: tuple[int, ...]) -> str:
        """Apply a change to the queue, and return any words of the user's that reach Claude in mid-turn."""
        if not release or release >= _ATTACHES_SINCE:
            return ""
        match change.operation:
            case "enqueue":
                self._waiting.append(change.typed)
            case "dequeue" if self._waiting:  # A dequeued message starts a turn, and so gets its own row.
                self._waiting.popleft()
            case "popAll":  # The user took the queued messages back to edit them.
                self.clear()
            case "remove":
                # All waiting messages are delivered at once. Counting removals would fail, as some leave no row.
                words = "\n\n".join(text for text in self._waiting if text)
                self.clear()
                return words
        return ""

    def clear(self) -> None:
        self._waiting.clear()
