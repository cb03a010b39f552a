"""What rows mean. Text in an event is clipped and safe to print."""

import re
from typing import Literal

from msgspec import Struct

from advisor.usage import Usage

CallKind = Literal[
    "read", "search", "edit", "run", "agent", "ask", "plan", "skill", "tasks", "new-task", "task", "other"
]
Outcome = Literal["ok", "failed", "refused"]


class Task(Struct, frozen=True):
    id: str
    title: str
    status: str


class Call(Struct, frozen=True):
    id: str
    kind: CallKind
    tool: str
    chars: int
    target: str = ""  # the path, command, pattern, plan or skill
    part: str = ""  # which part of a file was read
    change: tuple[int, int] | None = None  # hashes of an edit's old and new text
    tasks: tuple[Task, ...] = ()


class Result(Struct, frozen=True):
    call: str
    chars: int
    text: str  # both ends of the output; few are kept, so it is cleaned only then
    outcome: Outcome
    images: int = 0
    remark: str = ""  # the user's own words: an answer, or why they refused


class Response(Struct, frozen=True):
    """One row of a response. Rows of the same response share `id`."""

    id: str
    bill: tuple[Usage, ...]
    final: Usage  # the pass that the next request builds on
    aside: bool = False  # a subagent's or a side question's
    inherited: bool = False  # copied in by /branch
    request: str = ""
    ttl_asked: int | None = None
    effort: str = ""
    miss_reason: str = ""
    text: str = ""
    calls: tuple[Call, ...] = ()
    goes_on: bool = False  # a tool call comes in this row or a later one


class Prompt(Struct, frozen=True):
    text: str
    chars: int


class Results(Struct, frozen=True):
    results: tuple[Result, ...]


class Injected(Struct, frozen=True):
    """Text that entered the context from neither a prompt nor a tool."""

    kind: Literal["notice", "skill", "rule", "file", "skills-back", "remark", "other"]
    chars: int
    names: tuple[str, ...] = ()  # paths or skills; the words of a remark


class Command(Struct, frozen=True):
    name: str


class ModelChosen(Struct, frozen=True):
    model: str | None  # None where the client's wording names no model that we can make out
    extended: bool


class EffortChosen(Struct, frozen=True):
    level: str


class RequestSent(Struct, frozen=True):
    id: str
    model: str
    ttl: int | None


class Boundary(Struct, frozen=True):
    manual: bool
    before: int | None
    kept: int | None  # the client's postTokens: messages only
    seconds: float | None


class Summary(Struct, frozen=True):
    text: str
    chars: int
    partial: bool  # "Summarize from here" or "up to here"


class CallSent(Struct, frozen=True):
    """From the client's log of calls that the transcript does not show."""

    model: str


class CallBilled(Struct, frozen=True):
    id: str
    compaction: bool
    usage: Usage


class Label(Struct, frozen=True):
    kind: Literal["title", "own-title", "credential", "pull-request", "successor", "identity"]
    value: str


class Signal(Struct, frozen=True):
    kind: Literal["request-failed", "gave-up", "interrupted", "results-cleared", "exited"]


Event = (
    Response
    | Prompt
    | Results
    | Injected
    | Command
    | ModelChosen
    | EffortChosen
    | RequestSent
    | Boundary
    | Summary
    | CallSent
    | CallBilled
    | Label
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
    """An event, with its row's position in time and in the conversation's tree."""

    event: Event | None
    at: float | None = None
    uuid: str | None = None
    parent: str | None = ""  # "" is unknown; None is a root
    opens_request: bool = False  # the next request starts no earlier than this row
    place: Place | None = None
