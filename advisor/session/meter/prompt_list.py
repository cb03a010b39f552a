"""Lists every prompt of a session in a few bytes each, so that each cost can be traced to a prompt.

Unlike the `TurnLog`, this list forgets nothing: a prompt that is old or was rewound has still been paid for.
"""

from bisect import bisect_right

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.session.history_records import MoveMade
from advisor.session.work.turn import Turn

_TEXT_CHARS = 300
_TICK_SECONDS = 0.001


class ListedPrompt(Struct, frozen=True, gc=False):
    turn_id: str
    turn_number: int
    text: str
    at: float | None
    request: int  # The index of the prompt's first request.
    compaction: int  # How many compactions came before the prompt.
    context: int | None  # The size of the conversation before the prompt, if a request had measured it.
    follows: MoveMade | None  # The move that the user made just before the prompt.


class PromptList:
    def __init__(self) -> None:
        # The first entry is no prompt. It takes whatever was billed before the first prompt.
        self.all = [ListedPrompt("turn-0", 0, "", None, request=0, compaction=0, context=None, follows=None)]
        # When each prompt took over. These times always rise, even if timestamps are missing or go backwards.
        self._starts = [0.0]
        self.latest_start = 0.0

    def add(self, turn: Turn, compactions: int, context: int | None, follows: MoveMade | None) -> None:
        text = words.one_line(turn.prompt, _TEXT_CHARS)
        self.all.append(ListedPrompt(turn.id, turn.number, text, turn.at, turn.request, compactions, context, follows))
        self.latest_start = max(turn.at or 0, self.latest_start + _TICK_SECONDS)
        self._starts.append(self.latest_start)

    def rewind_disproved(self, context: int | None) -> None:
        """Correct the latest prompt, which seemed to follow a rewind until its request showed otherwise."""
        self.all[-1] = replace(self.all[-1], context=context, follows=None)

    def began_with_brief(self) -> None:
        """A hook can attach the brief to the first prompt, and so be logged after that prompt."""
        if len(self.all) > 1:
            self.all[1] = replace(self.all[1], follows="handoff")

    def index_at(self, moment: float) -> int:
        """The position of the prompt that was the latest at this time."""
        return max(0, bisect_right(self._starts, moment) - 1)

    def index_of_compaction(self, compaction: int) -> int:
        return bisect_right(self.all, compaction, key=lambda prompt: prompt.compaction) - 1

    def index_of_request(self, request: int) -> int:
        return bisect_right(self.all, request, key=lambda prompt: prompt.request) - 1
