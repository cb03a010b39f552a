"""The types that define a move: what a move is given, and the effect that it returns."""

from collections.abc import Callable

from msgspec import Struct

from advisor.brief.compose import Brief
from advisor.brief.user_words import UserWords
from advisor.moves.actions import Action
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import TokenCounter
from advisor.session.meter.meter_reading import Prefix
from advisor.trim.trim_choice import TrimChoice
from advisor.usage import Tokens

NEXT_REQUEST = "next request"


class RewindTarget(Struct, frozen=True):
    """An earlier prompt that a rewind could go back to."""

    id: str
    turn: int
    prompt: str
    at: float | None
    prefix: Prefix
    context_after: int
    usd: float | None
    shed: int  # The tokens that the rewind removes from the context.
    cached: bool  # The conversation before the prompt is still in the cache.
    edited: tuple[str, ...]  # The files that were edited since the prompt.
    crosses_commit: bool
    prompts_dropped: int  # The count covers the target prompt and all later ones.
    may_have_edits: bool  # Claude or a subagent may have changed files since the prompt.


class Materials(Struct, frozen=True):
    """The text and the rewind target that moves take from the conversation."""

    session_id: str = ""
    brief: Brief = Brief()
    compact_instructions: str = ""
    target: RewindTarget | None = None
    trim: TrimChoice = TrimChoice()
    user_words: UserWords = UserWords()  # The plugin adds these to a compaction's summary.
    has_plugin: bool = False
    host: str | None = None  # "the desktop app" or "VS Code", if the session runs there and not in a terminal.


class LabelledRequest(Struct, frozen=True):
    label: str
    tokens: Tokens
    times: int = 1


class MoveEffect(Struct, frozen=True):
    """What a move would do in this session."""

    # The last request in the list is the user's next ordinary request, counted without its output.
    requests: Callable[[TokenCounter], tuple[LabelledRequest, ...]]
    context_after: int
    reread: float  # The tokens that Claude is expected to read again after the move.
    action: Action | None
    extends_cache: float = 0  # The move keeps the cache for this many more seconds.
    share_sent: float = 1  # The share of its own requests that is likely to be sent. Pings stop on the user's return.
    caveat: str = ""  # The caveat is appended to the move's "Loses" text.


class Unavailable(Struct, frozen=True):
    why: str


class Move(Struct, frozen=True, eq=False):
    name: str
    loses: str
    effect: Callable[[PricingInputs, TokenCounter, Materials], MoveEffect | Unavailable]
    action_type: type[Action] | None = None  # Only the continue move has no action.
    recovery: str = ""  # How to get back what the move loses. It is empty if the move forgets nothing.
    recovery_by_undo: str = ""  # The same where the plugin can undo the move, if that is a better way.
    forgets: int = 0  # Ranks the moves by how much of the conversation they give up.
    drops_running_work: bool = False
    short_note: str = ""  # A word or two, such as "if done", that explain why a cheaper move may not be recommended.

    @property
    def key(self) -> str:
        """The move's name in the JSON."""
        return self.name.replace(" ", "_")

    def __repr__(self) -> str:
        return self.name
