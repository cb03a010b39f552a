"""Fits sections into a budget of characters, and says what did not fit."""

from collections.abc import Iterable

from advisor import words

FOOTER_ROOM = 260


class Section:
    """`entries` are in order of worth. `share` of the budget is theirs before any section gets more."""

    def __init__(
        self,
        title: str,
        entries: Iterable[str],
        share: float,
        noun: str = "",
        bullet: str = "- ",
        oldest_first: bool = False,
    ) -> None:
        self.title = title
        self.waiting = list(dict.fromkeys(entry for entry in entries if entry))
        self.share = share
        self.noun = noun
        self._bullet = bullet
        self._oldest_first = oldest_first
        self._taken: list[str] = []

    def take(self, room: int) -> int:
        """Take entries while they fit, and return the characters used."""
        used = 0
        while self.waiting:
            size = len(self._bullet) + len(self.waiting[0]) + 1 + (0 if self._taken else len(self.title) + 5)
            if used + size > room:
                break
            self._taken.append(self.waiting.pop(0))
            used += size
        return used

    def render(self) -> str:
        entries = reversed(self._taken) if self._oldest_first else self._taken
        return f"\n## {self.title}\n" + "".join(f"{self._bullet}{entry}\n" for entry in entries) if self._taken else ""


def fit(head: str, sections: list[Section], by_need: list[Section], budget: int, unread: str = "") -> str:
    """`by_need` holds the same sections, in the order in which they get room. The first is not held to its share."""
    room = budget - len(head) - FOOTER_ROOM
    room -= by_need[0].take(room)
    for times in (1, 1.5, 2.5, 100):
        for section in by_need:
            allowance = section.share * budget * (1 if times == 1 else times - 1)
            room -= section.take(min(room, round(allowance)))
    left_out = [
        f"{section.noun or section.title.lower()} ({len(section.waiting)})" for section in by_need if section.waiting
    ]
    said = f"Left out: {', '.join([*filter(None, [unread]), *left_out, 'all tool output'])}."
    return head + "".join(section.render() for section in sections) + "\n" + words.clip(said, FOOTER_ROOM - 2) + "\n"
