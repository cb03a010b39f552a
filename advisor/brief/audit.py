"""Finds what the last compaction dropped. Each earlier fact becomes a card, which is checked against the summary."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.brief import facts, files
from advisor.session.work import check_and_ship_commands
from advisor.session.work.turn import Turn

Weight = Literal["supporting", "critical", "exact-required"]
Verdict = Literal["fully", "actionably", "partially", "missing", "contradicted"]

# A fact's words count only where they stand near each other, so a document is searched in overlapping windows.
_WINDOW_WORDS = 60
_STRIDE_WORDS = 20
_FILLER = re.compile("the|and|for|that|this|with|your?|are|was|not|but|can|ha(?:ve|s|d)|from|into|our|please|\\w+ould")
_LONGEST_REMINDER = 4_000
_LONGEST_TYPED = 1_200  # A prompt with more characters than this is taken to be mostly pasted text.
_CHOICES = ("answer", "approval", "refusal")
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
    """The rule files, skills and plans that were in the context before the compaction and have not come back."""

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
    judge: str | None = None  # This names the model that gave the verdicts, if a model did.

    @property
    def lost(self) -> list[Card]:
        """The cards that were not kept, with the merely supporting ones last."""
        return sorted((card for card in self.cards if not card.kept), key=lambda card: card.weight == "supporting")

    @property
    def losses(self) -> list[tuple[str, str, str]]:
        """The verdict, kind and text of everything that is gone."""
        cards = [(card.verdict, card.kind, card.text) for card in self.lost]
        return [*(("not back", kind, name) for kind, name in self.gone.kinds_and_names), *cards]

    @property
    def headline(self) -> str:
        subject = "The compaction"
        if self.at is not None:
            subject += f" at {words.clock(self.at)}"
        result = f"{subject} kept {len(self.cards) - len(self.lost)} of {len(self.cards)} facts."
        if self.judge:
            return f"{result} Judged by {self.judge}."
        return f"{result} Matched by words, so a paraphrase can look like a loss."

    @property
    def reminder(self) -> str:
        """Lost cards are included only if a model judged them, because matching by words finds false losses."""
        lines = self.gone.orders
        if self.judge:
            lines += [f"- {card.kind.capitalize()}: {card.text}" for card in self.lost if card.kind != "file read"]
        return reminder(lines)


def reminder(lines: list[str]) -> str:
    """A prompt that reminds Claude of what a compaction dropped."""
    while sum(map(len, lines)) > _LONGEST_REMINDER:
        lines = lines[:-1]
    if not lines:
        return ""
    return "\n".join(["The compaction dropped these; keep them in mind from here on:", *lines])


def _around_last_compaction(turns: Sequence[Turn]) -> tuple[Sequence[Turn], Sequence[Turn]]:
    """The turns that the last compaction summarised, and those after it. Both are empty if there was none."""
    starts = [0, *(index for index, turn in enumerate(turns) if turn.follows_compaction)]
    if len(starts) == 1:
        return (), ()
    return turns[starts[-2] : starts[-1]], turns[starts[-1] :]


def gone(turns: Sequence[Turn], home: str) -> Gone:
    before, after = _around_last_compaction(turns)
    files_back = {path for turn in after for path in (*turn.rules, *turn.read, *turn.attached)}
    skills_back = {_without_plugin(name) for turn in after for name in turn.skills}
    rules = [words.relative(path, home) for turn in before for path in turn.rules if path not in files_back]
    skills = [name for turn in before for name in turn.skills if _without_plugin(name) not in skills_back]
    plans = []
    if not any(turn.plan_came_back or turn.plan_file for turn in after):
        approved = [turn.plan_file for turn in before if turn.plan_file]
        plans = [path for path in approved[-1:] if path not in files_back]
    return Gone(tuple(dict.fromkeys(rules)), tuple(dict.fromkeys(skills)), tuple(plans))


def _without_plugin(skill: str) -> str:
    """The client names a plugin's skill both as "plugin:skill" and as "skill"."""
    return skill.rpartition(":")[2]


def audit(turns: Sequence[Turn], home: str) -> Audit | None:
    """Checks the last compaction's summary. Returns None if there was no compaction, or its summary is not on disk."""
    summarised, after = _around_last_compaction(turns)
    if not after:
        return None
    summary = after[0].latest("summary")
    if not summary:
        return None
    attached = tuple(words.relative(path, home) for path in after[0].attached)
    cards = _cards(turns[: -len(after)], summarised, home)
    cards = _judged(cards, "\n".join([summary, *attached]))
    # A fact counts as kept if the user has repeated it since the compaction.
    for prompt in dict.fromkeys(turn.prompt for turn in after if turn.prompt):
        cards = _judged(cards, prompt)
    return Audit(after[0].at, summary, attached, cards, gone(turns, home))


def _cards(before: Sequence[Turn], summarised: Sequence[Turn], home: str) -> tuple[Card, ...]:
    """The facts to check. Prompts are taken from the whole session, and work only from the summarised turns."""
    prompts = [turn.prompt for turn in before if turn.prompt]
    rules = [rule for text in reversed(prompts) if len(text) < _LONGEST_TYPED for rule in _rules_in(text)]
    failing = [check.command for check in facts.latest_checks(summarised) if check.failure is not None]
    pull_requests = [url for turn in summarised for url in turn.pull_requests]
    choices = [message.text for turn in summarised for message in turn.messages if message.kind in _CHOICES]
    cards: dict[str, Card] = {}

    def add(kind: str, weight: Weight, texts: Sequence[str]) -> None:
        for text in texts:
            if text and text not in cards:
                cards[text] = Card(kind, weight, text)

    add("goal", "critical", [words.one_line(prompt, 240) for prompt in prompts[:1]])
    add("constraint", "critical", rules[:25])
    add("open task", "critical", [task.title for task in facts.open_tasks(before)])
    add("changed file", "exact-required", files.changed(summarised, home)[:40])
    add(
        "failing command",
        "exact-required",
        [words.one_line(check_and_ship_commands.headline(each)) for each in failing[:1]],
    )
    add("pull request", "exact-required", pull_requests[-3:])
    add("choice", "supporting", [words.one_line(choice, 400) for choice in choices[-10:]])
    add("file read", "supporting", files.only_read(summarised, home)[:10])
    return tuple(cards.values())


@lru_cache(maxsize=512)  # The cache holds more prompts than a session keeps turns.
def _rules_in(prompt: str) -> tuple[str, ...]:
    sentences = re.split(r"(?<=[.!?])\s+|\n", prompt)
    return tuple(each.strip("-*• ") for each in sentences if re.search(_RULE, each) and not each.endswith("?"))


@lru_cache(maxsize=512)  # The app audits at every request, and only the latest prompt is new.
def _judged(cards: tuple[Card, ...], document: str) -> tuple[Card, ...]:
    """Checks each card against the document, and upgrades the card's verdict if the document supports it better."""
    best_first = get_args(Verdict)
    judged = []
    for card in cards:
        verdict = _verdict(card, document)
        is_better = best_first.index(verdict) < best_first.index(card.verdict)
        if is_better:
            card = replace(card, verdict=verdict)
        judged.append(card)
    return tuple(judged)


def _verdict(card: Card, document: str) -> Verdict:
    if card.kind in ("changed file", "file read"):
        return _verdict_on_path(card.text, document)
    if card.text in document:
        return "fully"
    share = coverage(card.text, document)
    if card.weight == "exact-required":
        if share >= 0.5:
            return "partially"
        return "missing"
    enough_to_act_on = 0.45 if card.kind == "goal" else 0.6
    if share >= enough_to_act_on:
        return "actionably"
    if share >= 0.35:
        return "partially"
    return "missing"


def _verdict_on_path(path: str, document: str) -> Verdict:
    name = words.file_name(path)
    if name not in document:
        return "missing"
    if re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", document):
        return "fully"
    # A bare file name is enough to find the file again, but the same name under another folder is another file.
    if re.search(rf"(?<![\w./-]){re.escape(name)}(?![\w-])", document):
        return "actionably"
    folder_and_name = "/".join(path.replace("\\", "/").split("/")[-2:])
    if "/" in folder_and_name and folder_and_name in document:
        return "actionably"
    return "missing"


def coverage(text: str, document: str) -> float:
    """The largest share of the text's words found close together in the document. It cannot see a contradiction."""
    wanted = set(_stems(text))
    if not wanted:
        return float(text in document)
    return max(len(wanted & window) for window in _windows(document)) / len(wanted)


def _stems(text: str) -> list[str]:
    return [word[:5] for word in re.findall(r"\w{3,}|\d+", text.lower()) if not _FILLER.fullmatch(word)]


@lru_cache(maxsize=4)
def _windows(document: str) -> list[frozenset[str]]:
    stems = _stems(document)
    return [frozenset(stems[start : start + _WINDOW_WORDS]) for start in range(0, len(stems) + 1, _STRIDE_WORDS)]
