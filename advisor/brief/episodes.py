"""Turns grouped into episodes: one request with its short follow-ups."""

import re
from collections.abc import Sequence
from functools import lru_cache

from advisor import words
from advisor.brief import sentences
from advisor.brief.facts import is_substantial
from advisor.secrets import mask
from advisor.session.work import Turn

Episode = list[Turn]

_MOST_TURNS = 4
_HEADING = re.compile(r"^(?:#+ *|\d+\. *)(?:\d+\. *)?\**([A-Z][A-Za-z ]{5,40}?):?\**:? *$", re.MULTILINE)


def split(turns: Sequence[Turn]) -> list[Episode]:
    episodes: list[Episode] = []
    for turn in turns:
        if not (turn.prompt or turn.reply):
            continue
        if episodes and not (is_substantial(turn.prompt) or (turn.prompt and len(episodes[-1]) >= _MOST_TURNS)):
            episodes[-1].append(turn)
        else:
            episodes.append([turn])
    return episodes


def condensed(episode: Episode) -> str:
    asked = " / ".join(f'"{words.one_line(mask(turn.prompt[:800]), 170)}"' for turn in episode if turn.prompt)
    reply = next((turn.reply for turn in reversed(episode) if turn.reply), "")
    outcome = words.one_line(" ".join(sentences.split(reply)[:3]).replace("**", ""), 170)
    return f"{asked or '(continued)'} → {outcome or 'no reply'}"


def nearly_raw(episode: Episode, width: int, spare: int = 0) -> list[str]:
    """Its exchanges in order, with the most room for the last. `spare` goes to the request that opened it."""
    lines = []
    for turn in episode:
        share = width if turn is episode[-1] else width // 4
        if turn.prompt:
            lines.append(
                f"User: {words.clip_middle(mask(turn.prompt), max(80, share // 2) + spare * (turn is episode[0]))}"
            )
        if turn is episode[-1] and len(turn.reply) < share // 2:
            lines += [f"Claude: {words.one_line(mask(note), max(60, share // 6))}" for note in turn.notes[-3:]]
        if turn.reply:
            lines.append(f"Claude: {words.clip_middle(mask(turn.reply), max(80, share))}")
        if turn.interrupted:
            lines.append("(The user interrupted this.)")
    return lines


@lru_cache(maxsize=8)
def summary_parts(summary: str) -> dict[str, str]:
    """A compaction summary's sections, by lower-case heading."""
    pieces = _HEADING.split(mask(summary))
    return {
        title.lower(): " ".join(body.replace("**", "").split())
        for title, body in zip(pieces[1::2], pieces[2::2], strict=True)
    }
