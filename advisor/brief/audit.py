"""What the last compaction dropped: fact cards from before it, checked against what came after."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.brief.facts import Facts, is_substantial
from advisor.secrets import mask
from advisor.session.work import Turn

Weight = Literal["supporting", "critical", "exact-required"]
Verdict = Literal["fully", "actionably", "partially", "missing", "contradicted"]

_WINDOW, _STRIDE = 60, 20  # words; a fact's words must stand near each other to count as that fact
_FILLER = re.compile("the|and|for|that|this|with|your?|are|was|not|but|can|ha(?:ve|s|d)|from|into|our|please|\\w+ould")
_LONGEST_REMINDER = 4_000


class Card(Struct, frozen=True):
    kind: str
    weight: Weight
    text: str
    verdict: Verdict = "missing"

    @property
    def kept(self) -> bool:
        return self.verdict in ("fully", "actionably")


class Audit(Struct, frozen=True):
    at: float | None
    summary: str
    attached: tuple[str, ...]
    cards: tuple[Card, ...]
    rules_gone: tuple[str, ...]
    skills_gone: tuple[str, ...]
    judge: str | None = None  # the model that gave the verdicts

    @property
    def lost(self) -> list[Card]:
        """What matters first."""
        return sorted((card for card in self.cards if not card.kept), key=lambda card: card.weight == "supporting")

    @property
    def losses(self) -> list[tuple[str, str, str]]:
        """The verdict, kind and text of everything that is gone."""
        cards = [(card.verdict, card.kind, card.text) for card in self.lost]
        rules = [("not back", "rule file", path) for path in self.rules_gone]
        return [*cards, *rules, *(("not back", "skill", name) for name in self.skills_gone)]

    @property
    def headline(self) -> str:
        when = "" if self.at is None else f" at {words.clock(self.at)}"
        how = f"Judged by {self.judge}." if self.judge else "Matched by words, so a paraphrase can look like a loss."
        return f"The compaction{when} kept {len(self.cards) - len(self.lost)} of {len(self.cards)} facts. {how}"

    @property
    def reminder(self) -> str:
        """A prompt that puts back what is gone."""
        lost = self.lost
        lines = [f"- {card.kind.capitalize()}: {card.text}" for card in lost if card.weight != "supporting"]
        lines += [f"- Read this rule file again: {path}" for path in self.rules_gone]
        lines += [f"- Invoke this skill again before relying on it: {name}" for name in self.skills_gone]
        lines += [f"- Decision: {card.text}" for card in lost if card.kind == "decision"]
        while sum(map(len, lines)) > _LONGEST_REMINDER:
            lines.pop()
        return "\n".join(["The compaction dropped these; keep them in mind from here on:", *lines]) if lines else ""


def audit(turns: Sequence[Turn], home: str) -> Audit | None:
    """None where there was no compaction, or its summary is not on disk."""
    boundaries = [index for index, turn in enumerate(turns) if turn.follows_compaction]
    if not boundaries or not turns[boundaries[-1]].summary:
        return None
    before, after = turns[: boundaries[-1]], turns[boundaries[-1] :]
    stretch = before[boundaries[-2] :] if len(boundaries) > 1 else before
    summary = mask(after[0].summary)
    attached = tuple(words.relative(path, home) for path in after[0].attached)
    cards = _judged(tuple(_cards(before, stretch, home)), "\n".join([summary, *attached]))
    for prompt in dict.fromkeys(turn.prompt for turn in after if turn.prompt):  # the user may have said it again
        cards = _judged(cards, mask(prompt))
    rules_back = {path for turn in after for path in (*turn.rules, *turn.read)}
    skills_back = {name.rpartition(":")[2] for turn in after for name in turn.skills}
    rules = dict.fromkeys(
        words.relative(path, home) for turn in stretch for path in turn.rules if path not in rules_back
    )
    skills = dict.fromkeys(
        name for turn in stretch for name in turn.skills if name.rpartition(":")[2] not in skills_back
    )
    return Audit(after[0].at, summary, attached, cards, tuple(rules), tuple(skills))


def _cards(before: Sequence[Turn], stretch: Sequence[Turn], home: str) -> list[Card]:
    """The user's words count from the start of the session; the work counts from the compaction before."""
    whole, recent = Facts(before, home), Facts(stretch, home)
    failure = recent.open_failure
    groups: list[tuple[str, Weight, Sequence[str]]] = [
        ("goal", "critical", [words.one_line(whole.goal, 240)] if is_substantial(whole.goal) else []),
        ("constraint", "critical", whole.constraints[:25]),
        ("open task", "critical", [mask(task.title) for task in whole.open_tasks]),
        ("changed file", "exact-required", recent.changed[:40]),
        ("failing command", "exact-required", [recent.command(failure)] if failure else []),
        ("pull request", "exact-required", [turn.pull_request for turn in stretch][-3:]),
        ("choice", "supporting", [sentence for sentence, weight in recent.demands if weight == 2][:10]),
        ("decision", "supporting", list(islice(recent.decisions(), 8))),
        ("file read", "supporting", recent.only_read[:10]),
    ]
    unique = {
        text: Card(kind, weight, text) for kind, weight, texts in reversed(groups) for text in reversed(texts) if text
    }
    return list(reversed(unique.values()))


@lru_cache(maxsize=512)  # the app audits at every request, and only the latest prompt is new
def _judged(cards: tuple[Card, ...], document: str) -> tuple[Card, ...]:
    """Each card with the better of the verdict that it has and this document's."""
    better = (min(card.verdict, _verdict(card, document), key=get_args(Verdict).index) for card in cards)
    return tuple(
        card if card.verdict == new else replace(card, verdict=new) for card, new in zip(cards, better, strict=True)
    )


def _verdict(card: Card, after: str) -> Verdict:
    kind, weight, text = card.kind, card.weight, card.text
    if kind in ("changed file", "file read"):
        if words.file_name(text) not in after:
            return "missing"
        # A bare name is enough to find the file again, unless the summary means another of that name.
        if re.search(rf"(?<![\w.-]){re.escape(text)}(?![\w-])", after):
            return "fully"
        ending = "/".join(text.replace("\\", "/").split("/")[-2:])
        alone = re.search(rf"(?<![\w./-]){re.escape(words.file_name(text))}(?![\w-])", after)
        return "actionably" if alone or ("/" in ending and ending in after) else "missing"
    if text in after:
        return "fully"
    share = coverage(text, after)
    if weight == "exact-required":
        return "partially" if share >= 0.5 else "missing"
    return "actionably" if share >= (0.45 if kind == "goal" else 0.6) else "partially" if share >= 0.35 else "missing"


def coverage(text: str, document: str) -> float:
    """The largest share of the text's words found close together in the document. It cannot see a contradiction."""
    wanted = set(_stems(text))
    return (
        max(len(wanted & window) for window in _windows(document)) / len(wanted) if wanted else float(text in document)
    )


def _stems(text: str) -> list[str]:
    return [word[:5] for word in re.findall(r"\w{3,}|\d+", text.lower()) if not _FILLER.fullmatch(word)]


@lru_cache(maxsize=4)
def _windows(document: str) -> list[frozenset[str]]:
    stems = _stems(document)
    return [frozenset(stems[start : start + _WINDOW]) for start in range(0, len(stems) + 1, _STRIDE)]
