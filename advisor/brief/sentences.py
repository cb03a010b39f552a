"""Picks out of prose the sentences worth carrying over. The cues are English."""

import re
from functools import lru_cache

from advisor.secrets import mask

_LONGEST = 320
_BREAK = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n+")
_LIST_NUMBER = re.compile(r"^ *\d+\. ", re.MULTILINE)
_PASTED = re.compile(r'^\[?\{"|\d\d:\d\d:\d\d')
_FIRM = re.compile(
    r"\b(?:never|always|must|do not|don'?t(?! (?:know|think|see|understand|get|have|remember))|shouldn'?t|should not"
    r"|avoid|make sure|ensure|without|only|no need|keep|leave|stop|stick|required|important|remember|not allowed)\b"
    r"|^no \w"
)
_SOFT = re.compile(
    r"\b(?:instead|rather|prefer|should|use|i want|i'd like|we want|we need|go with|option \w|has to|needs to)\b"
)
_DECIDED = re.compile(
    r"\b(?:decided|decision|chose|going with|went with|opted|settled on|instead of|rather than|root cause"
    r"|the (?:real )?(?:fix|cause|problem|issue|bug) (?:is|was)|turns out|deliberately|intentionally)\b"
)
_FAILED = re.compile(
    r"\b(?:(?:didn'?t|did not|doesn'?t|does not|won'?t) (?:work|help|fix)|dead end|red herring|ruled out"
    r"|reverted|reverting|wrong approach)\b"
)


@lru_cache(maxsize=4096)
def split(text: str) -> tuple[str, ...]:
    """Sentences outside code blocks, with secrets masked."""
    prose = "\n".join(mask(text).split("```")[::2])
    parts = (part.strip().lstrip("-*• ") for part in _BREAK.split(_LIST_NUMBER.sub("", prose)))
    return tuple(part for part in parts if part and not part.startswith(("|", "#")))


def is_typed(text: str) -> bool:
    """Not a pasted log line or record."""
    return not _PASTED.search(text[:60])


def _is_prose(sentence: str) -> bool:
    letters = sum(map(str.isalpha, sentence))
    return " " in sentence and len(sentence) >= 8 and letters > 0.55 * len(sentence) and is_typed(sentence)


@lru_cache(maxsize=2048)
def demands(prompt: str) -> tuple[tuple[str, int], ...]:
    """Constraints weigh 3 and preferences 2; one less in a question, or in a long prompt, which is mostly pasted."""
    found = []
    for sentence in split(prompt):
        lowered = sentence.lower().replace("’", "'")
        weight = 2 if _FIRM.search(lowered) else 1 if _SOFT.search(lowered) else 0
        if weight and len(sentence) <= 2 * _LONGEST and _is_prose(sentence):
            found.append((sentence, weight + (len(prompt) < 1_200) - sentence.endswith("?")))
    return tuple((sentence, weight) for sentence, weight in found if weight)


def _matching(text: str, cue: re.Pattern[str]) -> tuple[str, ...]:
    if not cue.search(text.lower()):
        return ()
    found = (each for each in split(text) if cue.search(each.lower()) and not each.endswith(("?", ":")))
    return tuple(each.replace("**", "") for each in found if 30 < len(each) <= _LONGEST)


@lru_cache(maxsize=4096)
def decisions(reply: str) -> tuple[str, ...]:
    return _matching(reply, _DECIDED)


@lru_cache(maxsize=4096)
def setbacks(reply: str) -> tuple[str, ...]:
    return _matching(reply, _FAILED)
