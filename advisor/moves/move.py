"""What defines a move, and what it is given to plan with."""

from collections.abc import Callable

from msgspec import Struct

from advisor.brief.compose import Brief
from advisor.moves.actions import Action
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import Biller
from advisor.session.meter_reading import Prefix
from advisor.usage import Tokens

NEXT_REQUEST = "next request"


class RewindTarget(Struct, frozen=True):
    id: str
    turn: int
    prompt: str
    at: float | None
    prefix: Prefix
    context_after: int
    usd: float | None
    shed: int
    cached: bool
    edited: tuple[str, ...]  # since that prompt
    crosses_commit: bool
    prompts_dropped: int  # this one and all later ones
    may_have_edits: bool  # Claude or a subagent may have changed files since


class Materials(Struct, frozen=True):
    """What moves take from the conversation itself."""

    session_id: str = ""
    title: str = ""
    brief: Brief = Brief()
    compact_instructions: str = ""
    target: RewindTarget | None = None


class LabelledRequest(Struct, frozen=True):
    label: str
    tokens: Tokens
    times: int = 1


class MoveEffect(Struct, frozen=True):
    """A move as it would go in this session."""

    requests: Callable[[Biller], tuple[LabelledRequest, ...]]  # the last is the next ordinary one, input side only
    context_after: int
    reread: float
    action: Action | None
    extends_cache: float = 0  # seconds
    caveat: str = ""  # to what it loses


class Unavailable(Struct, frozen=True):
    why: str


class Move(Struct, frozen=True, eq=False):
    name: str
    loses: str
    effect: Callable[[PricingInputs, Biller, Materials], MoveEffect | Unavailable]
    action_type: type[Action] | None = None  # None only for continuing, which needs no action
    recovery: str = ""  # how to get back what it loses; empty if it forgets nothing
    drops_running_work: bool = False
    suits: str = ""  # two words on why it may not lead although it is cheaper

    def __repr__(self) -> str:
        return self.name
