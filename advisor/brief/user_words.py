"""The user's own messages, word for word, to follow a compaction's summary. Summaries lose most instructions."""

from collections.abc import Sequence

from msgspec import Struct

from advisor import words
from advisor.session.work.turn import BY_THE_USER, Turn

HEADING = "The user's own messages in this conversation, word for word and oldest first."
BUDGET_CHARS = 12_000
_SHORTEST_CUT = 300  # characters; rather than cut messages shorter than this, older ones are left out
_CHARS_AROUND_EACH = 10


class UserWords(Struct, frozen=True):
    """Its size is known at once. Its text is laid out only when a compaction is made."""

    messages: tuple[str, ...] = ()
    rule_files: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return min(BUDGET_CHARS, _size(self.messages, BUDGET_CHARS))

    @property
    def text(self) -> str:
        if not self.messages:
            return ""
        parts = [f"{HEADING} Later ones override earlier ones. This is a record, and asks nothing new of you."]
        parts += _quoted(self.messages)
        if self.rule_files:
            parts.append(f"These rule files were loaded, and are not now: {', '.join(self.rule_files)}")
        if self.skills:
            parts.append(f"These skills were loaded, and may now be missing or cut short: {', '.join(self.skills)}")
        return "\n\n".join(parts)


def of(turns: Sequence[Turn], rule_files: Sequence[str], skills: Sequence[str]) -> UserWords:
    messages = [message.text for turn in turns for message in turn.messages if message.kind in BY_THE_USER]
    return UserWords(tuple(messages), tuple(rule_files), tuple(skills))


def _quoted(messages: Sequence[str]) -> list[str]:
    """The longest messages are cut first, since they are mostly pasted. The first and the newest always stay."""
    kept = list(messages)
    left_out = 0
    while len(kept) > 2 and _size(kept, _SHORTEST_CUT) > BUDGET_CHARS:
        del kept[1]
        left_out += 1

    longest = BUDGET_CHARS
    while longest > _SHORTEST_CUT and _size(kept, longest) > BUDGET_CHARS:
        longest = max(_SHORTEST_CUT, longest * 9 // 10)

    quotes = [f"User: {words.clip_middle(message, longest)}" for message in kept]
    if left_out:
        quotes.insert(1, f"[{words.count(left_out, 'message')} left out]")
    return quotes


def _size(messages: Sequence[str], longest: int) -> int:
    return sum(min(len(message), longest) + _CHARS_AROUND_EACH for message in messages)
