"""Prints warm moments at which a reset leads, with what came next: python -m scripts.warm_moments FOLDER

A reader who has not seen our reasons then says whether each reset would have got in the way.
"""

import random
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from msgspec import Struct, field

from advisor import words
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.claude.transcript import events
from advisor.config import Billing, Config, Setup
from advisor.pricing.inputs import ExternalFacts, UserChoices
from advisor.session.work.turn import BY_THE_USER, Turn
from scripts import corpus

_PROMPTS_AFTER = 3
_STEPS_AFTER = 8
_MESSAGES_BEFORE = 4
_ITEMS_NAMED = 8
_QUOTED_CHARS = 500

_QUESTION = """\
# Would this move have got in the way?

Below are moments from real sessions with a coding assistant, in which rare words and names were replaced. At each, a
tool advised shrinking the conversation just before the user's next prompt. The user did not. Read what really came
next, and give each moment one label, with a line of reason:

- **fine**: what came next needed nothing that the move gives up, or only a file or two read again.
- **costly**: the assistant would have had to redo much work, or ask the user again, to get back what the move gives up.
- **harmful**: something that the move gives up could not be got back, and the work would probably have gone wrong.

A *trim* keeps every word that the user and the assistant said, and the newest 10k tokens. It drops the assistant's old
private reasoning, and replaces old tool output by the path of a file that holds it, which the assistant can read.
A *compaction* keeps only a summary, the user's own messages, and a few recent files. A *rewind* drops whole turns.
"""


class Moment(Struct):
    project: str
    advice: Advice
    before: str
    after: list[str] = field(default_factory=list)
    prompts_after: int = 0
    steps: int = 0

    def record(self, event: events.Event | None) -> None:
        """Notes what happened after the moment: a few prompts, each with Claude's first steps and its last reply."""
        if isinstance(event, events.Prompt):
            self.prompts_after += 1
            self.steps = 0
        if self.prompts_after > _PROMPTS_AFTER:
            return
        if isinstance(event, events.Prompt | events.Remark):
            self.after.append(_quote("USER", event.text))
        elif isinstance(event, events.Response) and not event.aside:
            if event.text and not event.goes_on and not event.calls:
                self.after.append(_quote("ASSISTANT", str(event.text)))
            for call in event.calls:
                self.steps += 1
                if self.steps <= _STEPS_AFTER:
                    self.after.append(f"  ({call.tool} {words.one_line(call.target, 90)})")

    def text(self, number: int) -> str:
        advice = self.advice
        move = advice.recommendation.move
        sizes = f"{words.tokens(advice.inputs.context)} to {words.tokens(advice.prices[move].context_after)}"
        largest = [item.name(advice.facts.home, 60) for item in advice.facts.contents.items if item.call]
        parts = (
            f"## {number}. {move.name}, from {sizes} tokens",
            f"It gives up: {advice.loses(move)}",
            f"The largest tool calls and results so far: {'; '.join(largest[:_ITEMS_NAMED])}",
            f"### Just before\n{self.before}",
            "### What came next\n" + "\n".join(self.after),
        )
        return "\n\n".join(parts)


def _quote(speaker: str, text: str) -> str:
    return f"{speaker}: {words.clip_middle(' '.join(text.split()), _QUOTED_CHARS)}"


def _latest_messages(turns: Sequence[Turn]) -> str:
    lines = []
    for message in chain.from_iterable(turn.messages for turn in turns[-2:]):
        if message.kind == "reply":
            lines.append(_quote("ASSISTANT", message.text))
        elif message.kind in BY_THE_USER:
            lines.append(_quote("USER", message.text))
    return "\n".join(lines[-_MESSAGES_BEFORE:])


def moments_in(path: Path, billing: Billing | None = None) -> list[Moment]:
    setup = Setup(Config(billing=billing))
    found: list[Moment] = []
    for _, entry, session in corpus.walk(path, setup):
        if isinstance(entry.event, events.Prompt) and entry.at:
            advice = advise(session, entry.at, setup, ExternalFacts(has_plugin=True), UserChoices())
            if advice.inputs.cache.is_warm and advice.recommendation.move.forgets:
                found.append(Moment(path.parent.name, advice, _latest_messages(session.work.turns)))
        for moment in found[-_PROMPTS_AFTER - 1 :]:
            moment.record(entry.event)
    return found


def spread(moments: list[Moment], count: int, seed: int) -> list[Moment]:
    """Picks moments as evenly as possible over projects and sessions, and first those that interrupt the user."""
    # A fork repeats its parent's moments, so moments with the same time count once.
    picked = list({moment.advice.inputs.now: moment for moment in moments}.values())
    random.Random(seed).shuffle(picked)
    picked = _taking_turns(picked, lambda moment: moment.advice.session.id)
    picked = _taking_turns(picked, lambda moment: moment.project)
    picked.sort(key=lambda moment: moment.advice.recommendation.is_quiet)
    return picked[:count]


def _taking_turns(moments: list[Moment], group_of: Callable[[Moment], str]) -> list[Moment]:
    groups: dict[str, list[Moment]] = {}
    for moment in moments:
        groups.setdefault(group_of(moment), []).append(moment)
    return [moment for moment in chain.from_iterable(zip_longest(*groups.values())) if moment]


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("--billing", choices=("plan", "api"), help="in place of what each session shows")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    moments = [each for path in corpus.sessions(arguments.folder) for each in moments_in(path, arguments.billing)]
    print(_QUESTION)
    for number, moment in enumerate(spread(moments, arguments.count, arguments.seed), 1):
        print(f"{moment.text(number)}\n")


if __name__ == "__main__":
    main()
