"""Notices a conversation making the same calls again and again, and learning nothing from them.

A step is one tool call with its result. It is a repeat if the same call has had the same result since the last edit,
apart from any clock in it. A loop begins with a run of repeats, so it can be one call or a short cycle of calls. It
survives a few other calls, and ends with an edit, a prompt, or new results.
"""

import re
from collections import Counter, deque

from msgspec import Struct, field

from advisor import words
from advisor.claude.transcript import tools
from advisor.claude.transcript.events import ToolCall, ToolResult

_REPEATS_TO_BEGIN = 6  # With the two calls that show what is repeated, one call becomes a loop at its eighth time.
_FEWEST_ROUNDS = 4  # Reading many files a second time is no loop, so a cycle must come round this often.
_NEWS_TO_END = 4  # A loop ends when this many of the last `_RECENT_STEPS` steps were no repeats.
_RECENT_STEPS = 8
# One long blocking call after another is the cheapest way to wait, and is what a loop is told to do instead.
_BLOCKING_SECONDS = 240
_REMEMBERED = 64  # steps, distinct calls, and results of each call
_TARGET_CHARS = 60
# A command's opening assignments and change of folder say nothing of what it does.
_PREPARATION = r"^(?:(?:\w+=|cd |export )[^\n;&|]*+(?:\n|;|&&)\s*+(?=\S))+"


class Loop(Struct):
    tool: str  # The tool and the target are those of the call that was made most often.
    target: str
    started: float
    latest: float
    calls: int = 0  # How many calls the loop has made, without the few others among them.
    cycle: int = 1  # How many different calls it goes round.
    responses: list[str] = field(default_factory=list)  # The ids of the responses that were billed for it.

    @property
    def label(self) -> str:
        return f"{self.tool} {self.target}".strip()


class _SeenCall(Struct):
    tool: str
    target: str = ""
    times: int = 0
    results: set[int] = field(default_factory=set)
    response: str = ""  # The latest response that made the call.


class _Step(Struct, gc=False):
    fingerprint: int
    response: str
    at: float
    is_repeat: bool = False


class LoopWatch:
    """Follows one conversation: the main one, or a subagent's."""

    def __init__(self) -> None:
        self.loops: list[Loop] = []  # Oldest first, with those that have ended.
        self._current: Loop | None = None
        self._seen: dict[int, _SeenCall] = {}
        self._open: dict[str, tuple[_Step, bool]] = {}  # The calls with no result yet, and whether each is an edit.
        self._steps: deque[_Step] = deque(maxlen=_REMEMBERED)
        self._repeats_in_a_row = 0

    @property
    def current(self) -> Loop | None:
        """The loop that is going on, unless the latest step brought something new."""
        return self._current if self._repeats_in_a_row else None

    def start_afresh(self) -> None:
        """After an edit or a message, the same call may give a new answer, and asking again is work."""
        self._current = None
        self._repeats_in_a_row = 0
        self._seen.clear()
        self._steps.clear()

    def called(self, call: ToolCall, response: str, at: float) -> None:
        seen = self._seen.get(call.fingerprint)
        if seen is None:
            seen = self._seen[call.fingerprint] = _SeenCall(call.tool)
            if len(self._seen) > _REMEMBERED:
                self._forget_a_call()
        elif seen.response == response:
            return  # Calls that are made side by side cost one request, and a row can be written twice.
        elif seen.times == _FEWEST_ROUNDS - 1:
            target = re.sub(_PREPARATION, "", tools.target_of(call))
            seen.target = words.clip_middle(" ".join(target.split()), _TARGET_CHARS)
        seen.times += 1
        seen.response = response
        self._open[call.id] = _Step(call.fingerprint, response, at), call.kind == "edit"
        if len(self._open) > _REMEMBERED:
            del self._open[next(iter(self._open))]

    def returned(self, result: ToolResult, at: float) -> None:
        if result.call not in self._open:
            return
        step, is_edit = self._open.pop(result.call)
        if (is_edit and result.outcome == "ok") or at - step.at >= _BLOCKING_SECONDS:
            self.start_afresh()
            return
        step.is_repeat = self._is_known(step, result)
        self._steps.append(step)
        self._repeats_in_a_row = self._repeats_in_a_row + 1 if step.is_repeat else 0
        if self._current:
            self._go_on(self._current, step)
        elif self._repeats_in_a_row >= _REPEATS_TO_BEGIN:
            self._begin_if_it_goes_round()

    def _forget_a_call(self) -> None:
        """Forgets the oldest call that was made only once, so that a long loop keeps its own."""
        once = (fingerprint for fingerprint, seen in self._seen.items() if seen.times == 1)
        del self._seen[next(once, next(iter(self._seen)))]

    def _is_known(self, step: _Step, result: ToolResult) -> bool:
        seen = self._seen.get(step.fingerprint)
        # Most calls are made once, so the work of comparing results starts only at the second time.
        if seen is None or seen.times < 2 or result.images:
            return False
        fingerprint = tools.output_fingerprint(result.output)
        if fingerprint in seen.results:
            return True
        if len(seen.results) >= _REMEMBERED:
            seen.results.clear()
        seen.results.add(fingerprint)
        return False

    def _begin_if_it_goes_round(self) -> None:
        steps = list(self._steps)
        repeats = Counter(step.fingerprint for step in steps[-self._repeats_in_a_row :])
        most_made = self._seen.get(repeats.most_common(1)[0][0])
        if most_made is None or most_made.times < _FEWEST_ROUNDS:
            return
        # The loop also takes in the first two rounds, which showed what the repeats repeat.
        first = max(0, len(steps) - self._repeats_in_a_row)
        earliest = max(0, first - 2 * len(repeats))
        already_counted = self.loops[-1].responses[-1] if self.loops else None
        while first > earliest:
            earlier = steps[first - 1]
            if earlier.fingerprint not in repeats or earlier.response == already_counted:
                break
            first -= 1
        own = steps[first:]
        responses = list(dict.fromkeys(step.response for step in own))
        self._current = Loop(most_made.tool, most_made.target, own[0].at, own[-1].at, len(own), len(repeats), responses)
        self.loops.append(self._current)

    def _go_on(self, loop: Loop, step: _Step) -> None:
        if step.is_repeat:
            loop.calls += 1
            loop.latest = step.at
            if loop.responses[-1] != step.response:
                loop.responses.append(step.response)
            return
        recent = list(self._steps)[-min(_RECENT_STEPS, loop.calls) :]
        if sum(not each.is_repeat for each in recent) >= _NEWS_TO_END:
            self._current = None
