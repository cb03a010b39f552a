"""Real moments in transcripts, each with our advice then and what really happened next."""

import random
import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct, field

from advisor import words
from advisor.advice.advice import Advice
from advisor.claude.transcript import events
from advisor.config import Setup
from advisor.session.work.turn import BY_THE_USER, Turn
from scripts import corpus

_PROMPTS_AFTER = 3
_STEPS_AFTER = 10
_QUOTED = 1_500
_WHOLE_PROMPTS = 10


class Moment(Struct):
    path: Path
    offset: int  # The prompt or the compaction that comes next starts at this byte.
    at: float
    is_compaction: bool
    advice: Advice
    prompts: list[str]  # These are the last ten prompts since the latest compaction.
    reply: str
    before: str  # This is a short form of the latest turns.
    summary: str = ""  # Claude Code wrote this summary, if the moment is a compaction.
    after: list[str] = field(default_factory=list)
    prompts_after: int = 0
    steps: int = 0

    @property
    def project(self) -> str:
        return self.path.parent.name

    def record(self, event: events.Event | None) -> None:
        """Notes what happened after the moment: a few prompts, each with Claude's first steps and its reply."""
        if isinstance(event, events.Prompt):
            self.prompts_after += 1
            self.steps = 0
        if self.prompts_after > _PROMPTS_AFTER:
            return
        if isinstance(event, events.Summary) and self.is_compaction and not self.after:
            self.summary = event.text
        elif isinstance(event, events.Prompt | events.Remark):
            self.after.append(f"\nUSER: {words.clip_middle(event.text, _QUOTED)}")
        elif isinstance(event, events.Response) and not event.aside:
            self._record_response(event)

    def _record_response(self, response: events.Response) -> None:
        is_early_or_final = self.steps < _STEPS_AFTER or not response.goes_on
        if response.text and is_early_or_final and self.steps < 6 * _STEPS_AFTER:
            self.after.append(f"CLAUDE: {words.clip_middle(str(response.text), _QUOTED // 3)}")
        for call in response.calls:
            self.steps += 1
            if self.steps <= _STEPS_AFTER:
                self.after.append(f"  ({call.tool} {words.one_line(call.target, 120)})")


def in_half(path: Path, half: int | None) -> bool:
    """Splits the sessions in two, so that one half can be used for tuning and the other for judging."""
    return half is None or zlib.crc32(path.stem.encode()) % 2 == half


def moments_in(path: Path) -> list[Moment]:
    """Returns the moments just before each compaction, and each typed prompt after the first."""
    setup = Setup()
    found: list[Moment] = []
    for offset, entry, session in corpus.walk(path, setup):
        event = entry.event
        if isinstance(event, events.Prompt | events.Boundary) and entry.at and session.meter.prefix.context:
            turns = session.work.turns
            recent = _since_compaction(turns)
            moment = Moment(
                path=path,
                offset=offset,
                at=entry.at,
                is_compaction=isinstance(event, events.Boundary),
                prompts=[turn.prompt for turn in recent if turn.prompt][-_WHOLE_PROMPTS:],
                reply=_last_reply(recent),
                advice=corpus.advice_at(session, entry.at, setup),
                before=_in_short(turns[-4:]),
            )
            found.append(moment)
        for moment in found[-_PROMPTS_AFTER - 3 :]:
            moment.record(event)
    return found


def _since_compaction(turns: Sequence[Turn]) -> Sequence[Turn]:
    start = 0
    for index, turn in enumerate(turns):
        if turn.follows_compaction:
            start = index
    return turns[start:]


def _last_reply(turns: Sequence[Turn]) -> str:
    for turn in reversed(turns):
        reply = turn.latest("reply")
        if reply:
            return reply
    return ""


def _in_short(turns: Sequence[Turn]) -> str:
    lines = []
    for turn in turns:
        for message in turn.messages:
            if message.kind == "reply":
                lines.append(f"CLAUDE: {words.clip_middle(message.text, _QUOTED)}")
            elif message.kind in BY_THE_USER:
                lines.append(f"USER: {words.clip_middle(message.text, _QUOTED)}")
    return "\n\n".join(lines[-10:])


def spread(moments: Iterable[Moment], count: int, kind: Callable[[Moment], str], seed: int) -> list[Moment]:
    """Picks `count` moments, as evenly as possible over kinds, projects and sessions."""
    # A fork repeats its parent's moments, so moments with the same time count once.
    unique = list({moment.at: moment for moment in moments}.values())
    random.Random(seed).shuffle(unique)
    for key in (lambda moment: str(moment.path), lambda moment: moment.project, kind):
        groups: dict[str, list[Moment]] = {}
        for moment in unique:
            groups.setdefault(key(moment), []).append(moment)
        unique = [moment for moment in chain.from_iterable(zip_longest(*groups.values())) if moment]
    return unique[:count]
