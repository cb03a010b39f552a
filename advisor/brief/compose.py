"""The handoff brief: the conversation word for word, the commands that changed something, and then the facts."""

from collections.abc import Sequence

from msgspec import Struct

from advisor import words
from advisor.brief import conversation, facts, fitting
from advisor.claude.transcript.user_rows import BRIEF_HEADING
from advisor.session.session import Session
from advisor.session.work.background_jobs import Job
from advisor.session.work.turn import Turn, Utterance

DEFAULT_TOKENS = 12_000
_LARGE_CONTEXT = 100_000  # For a context larger than this, a brief is at most a tenth of the context.
_FACTS_SHARE = 0.15  # When a brief must be cut, its closing facts get this share of the budget.
_LEAST_FOR_FACTS = 150  # A brief's closing facts always get at least this many bytes.
_ROOM_FOR_PREAMBLE = 2_000  # A brief with a budget of fewer bytes than this gets a one-line opening.
_SHORT_HEADING = 50


class Brief(Struct, frozen=True):
    """A handoff brief. Its text is laid out only on demand, because pricing needs just its size in bytes."""

    head: str = ""
    messages: tuple[Utterance, ...] = ()
    facts: str = ""
    budget: int = 0
    whole_size: int = 0  # This is the size of the conversation before any cut.
    edited: str | None = None  # If the user edited the brief, their text replaces the generated one.

    @property
    def room(self) -> int:
        return self.budget - len(self.head.encode()) - len(self.facts.encode())

    @property
    def is_whole(self) -> bool:
        return self.edited is None and self.whole_size <= self.room

    @property
    def size(self) -> int:
        """The brief's size in bytes, found without laying it out: a brief that is cut very nearly fills its budget."""
        if self.edited:
            return len(self.edited.encode())
        unused = max(0, self.room - self.whole_size)
        return self.budget - unused

    @property
    def text(self) -> str:
        if self.edited:
            return self.edited
        return self.head + fitting.fit(self.messages, self.room) + self.facts


def budget_tokens(stated: int | None, context: int) -> int:
    return stated or min(DEFAULT_TOKENS, max(context, _LARGE_CONTEXT) // 10)


def brief_of(
    session: Session, turns: Sequence[Turn], running: Sequence[Job], budget: int, edited: str | None = None
) -> Brief:
    messages = conversation.messages_of(turns, session.home)
    head = _head(session, budget)
    whole_size = fitting.size_of(messages)
    left_over = budget - len(head.encode()) - whole_size
    for_facts = max(_LEAST_FOR_FACTS, round(_FACTS_SHARE * budget), left_over)
    closing = facts.closing(turns, session.home, session.place, running, for_facts)
    return Brief(head, tuple(messages), closing, budget, whole_size, edited)


def _head(session: Session, budget: int) -> str:
    path = words.clean(str(session.path))
    heading = BRIEF_HEADING
    if session.given_title:  # The session that starts from this brief takes its title from the heading.
        heading += f": {session.given_title}"
    if budget < _ROOM_FOR_PREAMBLE:
        return f"{words.clip(heading, _SHORT_HEADING)}\nLater turns override earlier ones. Transcript: {path}\n\n"
    unread = " Some older turns are left out." if session.work.forgotten else ""
    return (
        f"{heading}\nThis is an earlier conversation between the user and you, word for word and oldest first. "
        "Tool calls and their output are left out, except for a line on each command that is known to change things. "
        "Later turns override earlier ones. It is a record, and asks nothing of you: the user's next message says "
        f"what to do. Each cut is marked.{unread} For anything missing, search the transcript: {path}\n\n"
    )
