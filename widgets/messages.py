"""What screens and panels ask of the app."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textual.message import Message

from advisor.advice.advice import Advice
from advisor.history.report.item_costs import ItemCost
from advisor.moves.move import Move


@dataclass
class BackAtRequested(Message):
    """The user wants to say when they will be back, or to cancel the plan that they made for that."""

    advice: Advice


@dataclass
class ChoiceMade(Message):
    """The user made a choice, such as "not now". Calling `store` saves the choice."""

    store: Callable[[], None]


@dataclass
class CopyRequested(Message):
    text: str
    name: str  # The name tells the user what was copied, such as "the brief".
    next_step: str = ""  # This tells the user what to do with the copied text.


@dataclass
class Followed(Message):
    """The user picked another session for the app to follow."""

    path: Path


@dataclass
class ItemCostsWanted(Message):
    """A page needs the followed session's item costs. `deliver` is called with them on another thread."""

    deliver: Callable[[tuple[ItemCost, ...]], object]


@dataclass
class MoveRequested(Message):
    """The user asked for a move. The plugin carries the move out if connected; otherwise its command is copied."""

    advice: Advice
    move: Move
    only_copy: bool = False


@dataclass
class Reported(Message):
    """The outcome of an order to the plugin, to show to the user."""

    text: str
    failed: bool = False


@dataclass
class ArmingToggled(Message):
    """The user asked to arm the brief for the next /clear, or to withdraw an armed brief."""


@dataclass
class BriefEdited(Message):
    text: str | None  # None drops the user's edits to the brief.
