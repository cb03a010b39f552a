"""What rows mean. Text in an event is safe to print, and its secrets are masked."""

import re
from typing import Literal

from msgspec import Struct

from advisor.transcript.fields import quoted
from advisor.usage import Usage

CallKind = Literal[
    "read", "search", "edit", "run", "ask", "plan", "skill", "tasks", "new-task", "task",
    "agent", "monitor", "schedule", "message", "stop", "poll", "other",
]  # fmt: skip
ToolOutcome = Literal["ok", "failed", "refused"]

LONGEST_MESSAGE = 100_000  # characters


class Task(Struct, frozen=True):
    id: str
    title: str
    status: str


class ToolCall(Struct, frozen=True):
    id: str
    kind: CallKind
    tool: str
    chars: int
    target: str = ""  # the path, command, pattern, plan, skill, description or job
    part: str = ""  # which part of a file was read
    change: tuple[int, int] | None = None  # hashes of an edit's old and new text
    tasks: tuple[Task, ...] = ()
    instructions: str = ""  # of work that may go on in the background


class Launch(Struct, frozen=True):
    """A tool's word that its work goes on in the background."""

    id: str
    lasts: float | None = None  # seconds, where it ends by itself
    repeats: bool = False


class ToolResult(Struct, frozen=True):
    call: str
    output: str  # as it came: it is large and seldom kept, so whoever keeps any of it calls `fields.quoted`
    outcome: ToolOutcome
    images: int = 0
    remark: str = ""  # the user's own words: an answer, or why they refused
    launch: Launch | None = None


class Quotation(Struct, frozen=True, gc=False):
    """A reply that is masked when it is read with `str`. Most never are, and masking all takes an eighth of a read."""

    _unmasked: str

    def __str__(self) -> str:
        return quoted(self._unmasked, LONGEST_MESSAGE)

    __repr__ = __str__

    def __len__(self) -> int:
        return len(self._unmasked)

    @property
    def size(self) -> int:
        """In UTF-8 bytes."""
        return len(self._unmasked.encode(errors="replace"))


class Response(Struct, frozen=True):
    """One row of a response. Rows of the same response share `id`."""

    id: str
    bill: tuple[Usage, ...]  # empty where a gateway reported no usage
    final: Usage  # the pass that the next request builds on
    aside: bool = False  # a subagent's or a side question's
    inherited: bool = False  # copied in by /branch
    request: str = ""
    ttl_asked: int | None = None
    effort: str = ""
    miss_reason: str = ""
    text: Quotation | str = ""
    calls: tuple[ToolCall, ...] = ()
    goes_on: bool = False  # a tool call comes in this row or a later one
    searches: int = 0  # web searches that it asked for, each a side request with a fee
    provider: str = ""  # the cloud, where its id shows one


class Synthetic(Struct, frozen=True):
    """A reply that no request produced: the client's own stand-in, or one that a plugin rebuilt."""

    chars: int
    calls: tuple[ToolCall, ...] = ()


class Prompt(Struct, frozen=True):
    """What the user typed to start a turn, without anything that was wrapped around it."""

    text: str
    chars: int


class Remark(Struct, frozen=True):
    """What the user typed that starts no turn."""

    kind: Literal["message", "shell"]
    text: str


class Queued(Struct, frozen=True):
    """A change to the client's queue of input."""

    operation: str
    typed: str = ""  # empty for what is not the user's
    ended: tuple[str, ...] = ()  # background jobs; a notice that is withdrawn leaves only this row


class Notice(Struct, frozen=True):
    """A message from an agent, a teammate or the client. It is never the user's."""

    chars: int
    ended: tuple[str, ...] = ()  # background jobs
    scheduled: str = ""  # the prompt that a schedule is about to send


class ToolResults(Struct, frozen=True):
    results: tuple[ToolResult, ...]


class Injected(Struct, frozen=True):
    """Text that entered the context from neither a prompt nor a tool."""

    kind: Literal["skill", "rule", "file", "skills-back", "plan-back", "other"]
    chars: int
    names: tuple[str, ...] = ()  # paths or skills


class TaskList(Struct, frozen=True):
    """The client's own list, which overrules ours."""

    tasks: tuple[Task, ...]
    chars: int


class HandedOver(Struct, frozen=True):
    """A brief that this session began with, or some of its parts."""

    parts: tuple[str, ...]


class SlashCommand(Struct, frozen=True):
    name: str
    arguments: str = ""


class ModelChoice(Struct, frozen=True):
    """A change to what serves the next request. None leaves that setting alone, and UNCLEAR is one we cannot read."""

    model: str | None = None
    effort: str | None = None
    fast: bool | None = None


UNCLEAR = "?"


class RequestSent(Struct, frozen=True):
    id: str
    model: str
    ttl: int | None
    thinks: bool | None = None


class Boundary(Struct, frozen=True):
    manual: bool
    before: int | None
    kept: int | None  # the client's postTokens: messages only
    seconds: float | None


class Summary(Struct, frozen=True):
    text: str
    chars: int
    partial: bool  # "Summarize from here" or "up to here"


class Recap(Struct, frozen=True):
    """The client's note for a user who was away. Its request is billed, and not logged."""

    chars: int


class CallSent(Struct, frozen=True):
    """From the client's log of calls that the transcript does not show."""

    model: str


class CallBilled(Struct, frozen=True):
    id: str
    source: str  # "compact", "fork" and others
    usage: Usage


class SessionLabel(Struct, frozen=True):
    kind: Literal["title", "own-title", "provider", "pull-request", "successor", "identity"]
    value: str


class Exited(Struct, frozen=True):
    """The client left the session."""

    total_usd: float | None = None  # by its own count, with the requests that leave no row


class Signal(Struct, frozen=True):
    kind: Literal["request-failed", "gave-up", "hit-limit", "interrupted", "results-cleared", "rewound"]


Event = (
    Response
    | Synthetic
    | Prompt
    | ToolResults
    | Injected
    | Remark
    | Queued
    | Notice
    | TaskList
    | HandedOver
    | Recap
    | SlashCommand
    | ModelChoice
    | RequestSent
    | Boundary
    | Summary
    | CallSent
    | CallBilled
    | SessionLabel
    | Exited
    | Signal
)


class Place(Struct, frozen=True):
    cwd: str = ""
    branch: str = ""
    version: str = ""
    entrypoint: str = ""

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"[0-9]{1,9}", self.version)[:3]))


class Entry(Struct, frozen=True, gc=False):
    """An event, with its row's place in time and in the conversation's tree."""

    event: Event | None
    at: float | None = None
    uuid: str | None = None
    parent: str | None = ""  # "" is unknown; None is a root
    opens_request: bool = False  # the next request starts no earlier than this row
    place: Place | None = None
    copy_of: str = ""  # the uuid of the row that this one repeats
    is_rebuilt: bool = False  # a plugin wrote it, in place of a row that it changed
