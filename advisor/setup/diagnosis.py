"""One line of `doctor`'s output."""

from typing import Literal

from msgspec import Struct


class Diagnosis(Struct, frozen=True):
    verdict: Literal["ok", "note", "FIX"]
    topic: str
    text: str
    stops_guard: str | None = None  # Why this finding keeps the guard from working, worded to follow "but".
