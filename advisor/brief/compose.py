"""The handoff brief: the conversation word for word, without tool traffic, and then the facts."""

from collections.abc import Sequence

from msgspec import Struct

from advisor import words
from advisor.brief import facts, fitting
from advisor.session.background import Job
from advisor.session.session import Session
from advisor.session.turn import Message, Turn
from advisor.transcript.user_rows import BRIEF_HEADING

DEFAULT_TOKENS = 12_000
_LARGE_CONTEXT = 100_000  # from here on, a brief is at most a tenth of the context
_FACTS_SHARE = 0.15  # of the budget, under pressure
_LEAST_FOR_FACTS = 150
_ROOM_FOR_PREAMBLE = 2_000
_INTERRUPTED = Message("interruption", "", 0)


class Brief(Struct, frozen=True):
    """Its parts are known at once, and its text is laid out only for someone who asks. Sizes are in bytes."""

    head: str = ""
    messages: tuple[Message, ...] = ()
    facts: str = ""
    budget: int = 0
    whole_size: int = 0  # of the conversation, uncut
    edited: str | None = None  # the user's own version

    @property
    def room(self) -> int:
        return self.budget - len(self.head.encode()) - len(self.facts.encode())

    @property
    def is_whole(self) -> bool:
        return self.edited is None and self.whole_size <= self.room

    @property
    def size(self) -> int:
        """Cutting fills the room that there is, so no layout is needed."""
        return len(self.edited.encode()) if self.edited else self.budget - max(0, self.room - self.whole_size)

    @property
    def text(self) -> str:
        return self.edited or self.head + fitting.fit(self.messages, self.room) + self.facts


def budget_tokens(stated: int | None, context: int) -> int:
    return stated or min(DEFAULT_TOKENS, max(context, _LARGE_CONTEXT) // 10)


def brief_of(
    session: Session, turns: Sequence[Turn], running: Sequence[Job], budget: int, edited: str | None = None
) -> Brief:
    start = max((at for at, turn in enumerate(turns) if turn.latest("summary") and not turn.keeps_earlier), default=0)
    messages: list[Message] = []
    for turn in turns[start:]:
        messages += turn.messages
        if turn.ending == "interrupted" and turn.prompt:
            messages.append(_INTERRUPTED)
    head, whole_size = _head(session, budget), fitting.size_of(messages)
    for_facts = max(_LEAST_FOR_FACTS, round(_FACTS_SHARE * budget), budget - len(head.encode()) - whole_size)
    closing = facts.closing(turns, session.home, session.place, running, for_facts)
    return Brief(head, tuple(messages), closing, budget, whole_size, edited)


def _head(session: Session, budget: int) -> str:
    path = words.clean(str(session.path))
    if budget < _ROOM_FOR_PREAMBLE:
        return f"{BRIEF_HEADING}\nLater turns override earlier ones. Transcript: {path}\n\n"
    unread = " Some older turns are left out." if session.work.forgotten else ""
    return (
        f"{BRIEF_HEADING}\nThis is an earlier conversation between the user and you, word for word and oldest first, "
        "without tool calls or their output. Later turns override earlier ones. It is a record, and asks nothing of "
        f"you: the user's next message says what to do. Each cut is marked.{unread} For anything missing, search the "
        f"transcript: {path}\n\n"
    )
