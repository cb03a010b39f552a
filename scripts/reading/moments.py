"""Real moments in transcripts, each with our advice then and what really happened next."""

import random
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct, field

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.session.turn import BY_THE_USER, Turn
from advisor.transcript import events
from scripts import corpus

_PROMPTS_AFTER, _STEPS_AFTER = 3, 10
_QUOTED = 1_500
_WHOLE_PROMPTS = 10


class Moment(Struct):
    path: Path
    offset: int  # of the prompt or the compaction that comes next
    at: float
    is_compaction: bool
    advice: Advice
    prompts: list[str]  # the last ten since the latest compaction
    reply: str
    before: str  # the latest turns, in short
    summary: str = ""  # the client's own
    after: list[str] = field(default_factory=list)
    prompts_after: int = 0
    steps: int = 0

    @property
    def project(self) -> str:
        return self.path.parent.name

    def record(self, event: events.Event | None) -> None:
        """A few prompts, each with Claude's first steps and its reply."""
        if isinstance(event, events.Prompt):
            self.prompts_after, self.steps = self.prompts_after + 1, 0
        if self.prompts_after > _PROMPTS_AFTER:
            return
        if isinstance(event, events.Summary) and self.is_compaction and not self.after:
            self.summary = event.text
        elif isinstance(event, events.Prompt | events.Remark):
            self.after.append(f"\nUSER: {words.clip_middle(event.text, _QUOTED)}")
        elif isinstance(event, events.Response) and not event.aside:
            if event.text and (self.steps < _STEPS_AFTER or not event.goes_on) and self.steps < 6 * _STEPS_AFTER:
                self.after.append(f"CLAUDE: {words.clip_middle(str(event.text), _QUOTED // 3)}")
            for call in event.calls:
                self.steps += 1
                if self.steps <= _STEPS_AFTER:
                    self.after.append(f"  ({call.tool} {words.one_line(call.target, 120)})")


def in_half(path: Path, half: int | None) -> bool:
    """So that one half can be kept for judging while the other is used for tuning."""
    return half is None or zlib.crc32(path.stem.encode()) % 2 == half


def moments_in(path: Path) -> list[Moment]:
    """Just before each typed prompt after the first, and each compaction."""
    setup, found = Setup(), list[Moment]()
    for offset, entry, session in corpus.walk(path, setup):
        event, turns = entry.event, session.work.turns
        if isinstance(event, events.Prompt | events.Boundary) and entry.at and session.meter.prefix.context:
            start = max((index for index, turn in enumerate(turns) if turn.follows_compaction), default=0)
            prompts = [turn.prompt for turn in turns[start:] if turn.prompt][-_WHOLE_PROMPTS:]
            reply = next(filter(None, (turn.latest("reply") for turn in reversed(turns[start:]))), "")
            advice, is_compaction = corpus.advice_at(session, entry.at, setup), isinstance(event, events.Boundary)
            found.append(Moment(path, offset, entry.at, is_compaction, advice, prompts, reply, _in_short(turns[-4:])))
        for moment in found[-_PROMPTS_AFTER - 3 :]:
            moment.record(event)
    return found


def _in_short(turns: Sequence[Turn]) -> str:
    messages = [each for turn in turns for each in turn.messages if each.kind in BY_THE_USER or each.kind == "reply"]
    lines = (
        f"{'CLAUDE' if each.kind == 'reply' else 'USER'}: {words.clip_middle(each.text, _QUOTED)}"
        for each in messages[-10:]
    )
    return "\n\n".join(lines)


def spread(moments: Iterable[Moment], count: int, kind: Callable[[Moment], str], seed: int) -> list[Moment]:
    """As evenly as it can over kinds, projects and sessions. A fork repeats its parent's moments, which count once."""
    unique = list({moment.at: moment for moment in moments}.values())
    random.Random(seed).shuffle(unique)
    for key in (lambda moment: str(moment.path), lambda moment: moment.project, kind):
        groups: dict[str, list[Moment]] = {}
        for moment in unique:
            groups.setdefault(key(moment), []).append(moment)
        unique = [moment for moment in chain.from_iterable(zip_longest(*groups.values())) if moment]
    return unique[:count]
