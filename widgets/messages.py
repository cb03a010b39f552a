"""What screens and panels ask of the app."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message

from advisor.advice.advice import Advice
from advisor.moves.move import Move


@dataclass
class Said(Message):
    """The user told us something. `store` is a call into `advice.hints`."""

    store: Callable[[], None]


@dataclass
class CopyRequested(Message):
    text: str
    name: str  # what the text is, such as "the brief"
    next_step: str = ""  # what to do with it


@dataclass
class Followed(Message):
    path: Path


@dataclass
class MoveRequested(Message):
    """To be carried out where the plugin is connected, and otherwise copied."""

    advice: Advice
    move: Move
    only_copy: bool = False


@dataclass
class Reported(Message):
    """What came of an order."""

    text: str
    failed: bool = False


@dataclass
class ArmingToggled(Message):
    pass


@dataclass
class BriefEdited(Message):
    text: str | None  # None drops the edits
