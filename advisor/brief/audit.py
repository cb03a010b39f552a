"""What the last compaction dropped: fact cards from before it, checked against what came after."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.brief import facts
from advisor.session import commands
from advisor.session.turn import Turn

Weight = Literal["supporting", "critical", "exact-required"]
Verdict = Literal["fully", "actionably", "partially", "missing", "contradicted"]

_WINDOW, _STRIDE = 60, 20  # words; a fact's words must stand near each other to count as that fact
_FILLER = re.compile("the|and|for|that|this|with|your?|are|was|not|but|can|ha(?:ve|s|d)|from|into|our|please|\\w+ould")
_LONGEST_REMINDER = 4_000
_TYPED = 1_200  # characters; a longer prompt is mostly pasted
_RULE = r"(?i)\b(?:never|always|must|do not|don'?t|should not|shouldn'?t|make sure)\b"


class Card(Struct, frozen=True):
    kind: str
    weight: Weight
    text: str
    verdict: Verdict = "missing"

    @property
    def kept(self) -> bool:
        return self.verdict in ("fully", "actionably")


class Gone(Struct, frozen=True):
    """What the transcript shows was in the context before the compaction, and has not been since."""

    rules: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    plans: tuple[str, ...] = ()

    @property
    def orders(self) -> list[str]:
        return [
            *(f"- Read this rule file again: {path}" for path in self.rules),
            *(f"- Invoke this skill again before relying on it: {name}" for name in self.skills),
            *(f"- Read the approved plan again: {path}" for path in self.plans),
        ]

    @property
    def kinds_and_names(self) -> list[tuple[str, str]]:
        groups = {"rule file": self.rules, "skill": self.skills, "plan": self.plans}
        return [(kind, name) for kind, names in groups.items() for name in names]


class Audit(Struct, frozen=True):
    at: float | None
    summary: str
    attached: tuple[str, ...]
    cards: tuple[Card, ...]
    gone: Gone
    judge: str | None = None  # the model that gave the verdicts

    @property
    def lost(self) -> list[Card]:
        """What matters first."""
        return sorted((card for card in self.cards if not card.kept), key=lambda card: card.weight == "supporting")

    @property
    def losses(self) -> list[tuple[str, str, str]]:
        """The verdict, kind and text of everything that is gone."""
        cards = [(card.verdict, card.kind, card.text) for card in self.lost]
        return [*(("not back", kind, name) for kind, name in self.gone.kinds_and_names), *cards]

    @property
    def headline(self) -> str:
        when = "" if self.at is None else f" at {words.clock(self.at)}"
        how = f"Judged by {self.judge}." if self.judge else "Matched by words, so a paraphrase can look like a loss."
        return f"The compaction{when} kept {len(self.cards) - len(self.lost)} of {len(self.cards)} facts. {how}"

    @property
    def reminder(self) -> str:
        """Matching words calls too much lost, so a card joins it only on a model's verdict."""
        judged = [f"- {card.kind.capitalize()}: {card.text}" for card in self.lost if card.kind != "file read"]
        return reminder([*self.gone.orders, *(judged if self.judge else ())])


def reminder(lines: list[str]) -> str:
    """A prompt that puts back what is gone."""
    while sum(map(len, lines)) > _LONGEST_REMINDER:
        lines = lines[:-1]
    return "\n".join(["The compaction dropped these; keep them in mind from here on:", *lines]) if lines else ""


def _around_the_last(turns: Sequence[Turn]) -> tuple[Sequence[Turn], Sequence[Turn]]:
    """The turns that the last compaction summarised, and those after it. Both are empty if there was none."""
    boundaries = [0, *(index for index, turn in enumerate(turns) if turn.follows_compaction)]
    return (turns[boundaries[-2] : boundaries[-1]], turns[boundaries[-1] :]) if len(boundaries) > 1 else ((), ())


def gone(turns: Sequence[Turn], home: str) -> Gone:
    before, after = _around_the_last(turns)
    files_back = {path for turn in after for path in (*turn.rules, *turn.read, *turn.attached)}
    skills_back = {name.rpartition(":")[2] for turn in after for name in turn.skills}
    rules = (words.relative(path, home) for turn in before for path in turn.rules if path not in files_back)
    skills = (name for turn in before for name in turn.skills if name.rpartition(":")[2] not in skills_back)
    has_plan = any(turn.plan_came_back or turn.plan_file for turn in after)
    plans = [turn.plan_file for turn in before if turn.plan_file and not has_plan][-1:]
    return Gone(tuple(dict.fromkeys(rules)), tuple(dict.fromkeys(skills)), tuple(set(plans) - files_back))


def audit(turns: Sequence[Turn], home: str) -> Audit | None:
    """None where there was no compaction, or its summary is not on disk."""
    stretch, after = _around_the_last(turns)
    if not after or not (summary := after[0].latest("summary")):
        return None
    attached = tuple(words.relative(path, home) for path in after[0].attached)
    cards = _judged(tuple(_cards(turns[: -len(after)], stretch, home)), "\n".join([summary, *attached]))
    for prompt in dict.fromkeys(turn.prompt for turn in after if turn.prompt):  # the user may have said it again
        cards = _judged(cards, prompt)
    return Audit(after[0].at, summary, attached, cards, gone(turns, home))


def _cards(before: Sequence[Turn], stretch: Sequence[Turn], home: str) -> list[Card]:
    """The user's words count from the start of the session; the work counts from the compaction before."""
    prompts = [turn.prompt for turn in before if turn.prompt]
    rules = [rule for text in reversed(prompts) if len(text) < _TYPED for rule in _rules_in(text)]
    failing = [check.command for check in facts.latest_checks(stretch) if check.failure is not None]
    choices = [each.text for turn in stretch for each in turn.messages if each.kind in ("answer", "refusal")]
    groups: list[tuple[str, Weight, Sequence[str]]] = [
        ("goal", "critical", [words.one_line(prompt, 240) for prompt in prompts[:1]]),
        ("constraint", "critical", rules[:25]),
        ("open task", "critical", [task.title for task in facts.open_tasks(before)]),
        ("changed file", "exact-required", facts.changed(stretch, home)[:40]),
        ("failing command", "exact-required", [words.one_line(commands.headline(each)) for each in failing[:1]]),
        ("pull request", "exact-required", [url for turn in stretch for url in turn.pull_requests][-3:]),
        ("choice", "supporting", [words.one_line(each, 400) for each in choices[-10:]]),
        ("file read", "supporting", facts.only_read(stretch, home)[:10]),
    ]
    unique = {
        text: Card(kind, weight, text) for kind, weight, texts in reversed(groups) for text in reversed(texts) if text
    }
    return list(reversed(unique.values()))


@lru_cache(maxsize=512)  # more than the turns that a session keeps
def _rules_in(prompt: str) -> tuple[str, ...]:
    sentences = re.split(r"(?<=[.!?])\s+|\n", prompt)
    return tuple(each.strip("-*• ") for each in sentences if re.search(_RULE, each) and not each.endswith("?"))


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
