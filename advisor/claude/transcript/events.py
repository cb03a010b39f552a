"""The events that transcript rows stand for. Text in an event is safe to print, and its secrets are masked."""

import re
from typing import Literal

from msgspec import Raw, Struct

from advisor.claude.transcript.fields import quoted
from advisor.usage import Usage

CallKind = Literal[
    "read", "search", "edit", "run", "ask", "plan", "skill", "tasks", "new-task", "task",
    "agent", "monitor", "schedule", "message", "stop", "poll", "other",
]  # fmt: skip
ToolOutcome = Literal["ok", "failed", "refused"]

LONGEST_MESSAGE = 100_000  # A message is clipped to this many characters.


class Task(Struct, frozen=True):
    id: str
    title: str
    status: str


class ToolCall(Struct, frozen=True, gc=False):
    id: str
    kind: CallKind
    tool: str
    chars: int
    fingerprint: int = 0  # Calls that ask for the same thing have the same fingerprint.
    target: str = ""  # What the call acts on: a path, command, pattern, plan, skill, description or job.
    part: str = ""  # The part of the file that was read, or empty for the whole file.
    change: tuple[int, int] | None = None  # The hashes of an edit's old and new text.
    tasks: tuple[Task, ...] = ()
    instructions: str = ""  # The prompt or command given to work that may go on in the background.
    # A call that was not parsed in full brings its arguments along. They are unmasked, so never store them.
    arguments: Raw | None = None


class Launch(Struct, frozen=True):
    """A tool's report that its work goes on in the background."""

    id: str
    lasts: float | None = None  # The job's time limit in seconds, if the job ends by itself.
    repeats: bool = False
    team: str | None = None  # The team's name, if the job is a teammate.
    agent_id: str = ""  # A teammate is known by its name, and by this id too.


class ToolResult(Struct, frozen=True, gc=False):
    call: str
    output: str  # Tool output is large, so it is not masked here. Pass any part that you keep through `fields.quoted`.
    outcome: ToolOutcome
    images: int = 0
    remark: str = ""  # The user's own words, such as an answer or a reason for refusing.
    launch: Launch | None = None


class Quotation(Struct, frozen=True, gc=False):
    """A reply whose secrets are masked only when `str` is called. Masking is slow, and most replies are never shown."""

    _unmasked: str

    def __str__(self) -> str:
        return quoted(self._unmasked, LONGEST_MESSAGE)

    __repr__ = __str__

    def __len__(self) -> int:
        return len(self._unmasked)

    @property
    def size(self) -> int:
        """The length of the reply in UTF-8 bytes."""
        return len(self._unmasked.encode(errors="replace"))


class Response(Struct, frozen=True, gc=False):
    """One row of a response. Rows of the same response share `id`."""

    id: str
    bill: tuple[Usage, ...]  # The bill is empty when a gateway reported no usage.
    final: Usage  # The usage of the response's last model pass, which the next request builds on.
    aside: bool = False  # The response belongs to a subagent or a side question, not to the main conversation.
    inherited: bool = False  # The /branch command copied the response in from another session.
    request: str = ""
    ttl_asked: int | None = None
    effort: str = ""
    miss_reason: str = ""
    text: Quotation | str = ""
    calls: tuple[ToolCall, ...] = ()
    goes_on: bool = False  # The turn goes on, because this row or a later one has a tool call.
    searches: int = 0  # The number of web searches asked for. Each is a side request with a fee.
    provider: str = ""  # The cloud provider, if the response's id shows one.
    declined: tuple[Usage, ...] = ()  # Attempts that a model declined before any output. Most are not billed.
    # The length of what this row holds, if the row was written before the response's final token count came.
    uncounted_chars: int | None = None


class Synthetic(Struct, frozen=True):
    """A reply that no request produced: the client's own stand-in, or one that a plugin rebuilt."""

    chars: int
    calls: tuple[ToolCall, ...] = ()
    text: Quotation | str = ""


class Prompt(Struct, frozen=True):
    """What the user typed to start a turn, without anything that was wrapped around it."""

    text: str
    chars: int


class Remark(Struct, frozen=True):
    """Text that the user typed without starting a turn."""

    kind: Literal["message", "shell"]
    text: str


class Queued(Struct, frozen=True):
    """A change to the client's queue of input."""

    operation: str
    typed: str = ""  # The queued text, or empty if the user did not type it.
    # The ids of background jobs that ended. A withdrawn notice leaves no other row to say so.
    ended: tuple[str, ...] = ()
    idle: tuple[str, ...] = ()


class Notice(Struct, frozen=True):
    """A message from an agent, a teammate or the client, and never from the user."""

    chars: int
    ended: tuple[str, ...] = ()  # The ids of the background jobs that the notice says have ended.
    idle: tuple[str, ...] = ()  # The names of the teammates that now wait for a message.
    scheduled: str = ""  # The prompt that a scheduled task is about to send.


class ToolResults(Struct, frozen=True, gc=False):
    results: tuple[ToolResult, ...]


class Injected(Struct, frozen=True):
    """Text that entered the context from neither a prompt nor a tool."""

    kind: Literal["skill", "rule", "file", "skills-back", "plan-back", "reminder", "other"]
    chars: int
    names: tuple[str, ...] = ()  # The paths of the files, or the names of the skills.
    source: str = ""  # What added the text, such as a hook's name, if the kind does not say.

    @property
    def label(self) -> str:
        return self.source or " ".join((self.kind, *self.names))


class Attached(Struct, frozen=True):
    """An attachment whose row does not show what the model was sent for it, if anything. Older clients write these."""

    source: str
    row_bytes: int


class TaskList(Struct, frozen=True):
    """The client's own task list, which replaces the list that we built from tool calls."""

    tasks: tuple[Task, ...]
    chars: int


class HandedOver(Struct, frozen=True):
    """A brief that this session began with, or some of its parts."""

    parts: tuple[str, ...]


class SlashCommand(Struct, frozen=True):
    name: str
    arguments: str = ""


class ModelChoice(Struct, frozen=True):
    """A change of model, effort or speed. None leaves a setting alone, and UNCLEAR is a value we cannot read."""

    model: str | None = None
    effort: str | None = None
    fast: bool | None = None


UNCLEAR = "?"


class RequestSent(Struct, frozen=True):
    id: str
    model: str
    ttl: int | None
    thinks: bool | None = None
    shows_updates: bool = False  # The thinking blocks of its reply are notes to the user, and not reasoning.


class Boundary(Struct, frozen=True):
    manual: bool
    before: int | None
    kept: int | None  # The client's postTokens, which counts only the messages that are left.
    seconds: float | None


class Summary(Struct, frozen=True):
    text: str
    chars: int
    partial: bool  # The user chose "Summarize from here" or "Summarize up to here".


class Recap(Struct, frozen=True):
    """The client's recap for a user who was away. The request that writes a recap is billed but not logged."""

    chars: int


class CallSent(Struct, frozen=True):
    """A side call was sent, according to the client's log of calls that the transcript does not show."""

    model: str


class CallBilled(Struct, frozen=True):
    id: str
    source: str  # What made the call, such as "compact" or "fork".
    usage: Usage


class SessionLabel(Struct, frozen=True):
    kind: Literal["title", "own-title", "provider", "pull-request", "successor", "identity"]
    value: str


class Exited(Struct, frozen=True):
    """The client left the session."""

    total_usd: float | None = None  # The client's own total, which includes requests that leave no row.


class LimitReached(Struct, frozen=True):
    """A request was refused, and will be until a limit resets. Older clients say neither which limit nor when."""

    name: str = ""  # Such as "five_hour" or "seven_day".
    resets_at: float | None = None


class Signal(Struct, frozen=True):
    kind: Literal[
        "request-failed", "gave-up", "interrupted", "stopped-by-plugin",
        "results-cleared", "rewound", "logged-in", "decline-was-billed",
    ]  # fmt: skip


Event = (
    Response
    | Synthetic
    | Prompt
    | ToolResults
    | Injected
    | Attached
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
    | LimitReached
    | Signal
)


class Place(Struct, frozen=True):
    cwd: str = ""
    branch: str = ""
    version: str = ""
    entrypoint: str = ""
    team: str = ""
    teammate: str = ""  # The agent's name in its team, if the transcript is a teammate's and not the lead's.

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"[0-9]{1,9}", self.version)[:3]))


class Entry(Struct, frozen=True, gc=False):
    """An event, with its row's place in time and in the conversation's tree."""

    event: Event | None
    at: float | None = None
    uuid: str | None = None
    parent: str | None = ""  # The parent row's uuid. An empty string means unknown, and None marks a root.
    opens_request: bool = False  # The next request cannot have started before this row's timestamp.
    place: Place | None = None
    copy_of: str = ""  # The uuid of the row that this row repeats.
    is_rebuilt: bool = False  # A plugin wrote this row in place of a row that the plugin changed.
