"""One turn of the conversation: what was said, and what was done."""

from typing import Literal

from msgspec import Struct, field

from advisor.claude.transcript.events import Quotation, Task
from advisor.session.meter.meter_reading import MeterReading, Prefix
from advisor.session.work.background_jobs import Job
from advisor.session.work.shell_changes import Removal

Speech = Literal[
    "prompt", "message", "shell", "command", "answer", "approval", "refusal",  # The user says these.
    "plan", "reply", "note", "action",  # Claude says these. A reply ends a turn, and a note comes in mid-turn.
    "summary", "brief", "digest",  # These kinds of message replace earlier turns.
    "interruption", "gap",  # These kinds of message have no text, and only mark a place.
]  # fmt: skip
Ending = Literal["finished", "working", "interrupted", "hit-limit", "gave-up"]

BY_THE_USER = frozenset({"prompt", "message", "shell", "command", "answer", "approval", "refusal"})


class Utterance(Struct, frozen=True, gc=False):
    kind: Speech
    words: Quotation | str
    size: int  # The size is in UTF-8 bytes, which track tokens across languages better than characters do.
    temporary_path: str = ""  # The path is set when an action changed only temporary files.

    @classmethod
    def of(cls, kind: Speech, text: str) -> "Utterance":
        return cls(kind, text, len(text.encode()))

    @property
    def text(self) -> str:
        return str(self.words)


class Check(Struct, frozen=True):
    """The latest run of a test, a build or a linter."""

    command: str
    failure: str | None  # The output lines that name the failure, or None if the check passed.
    step: int


class Turn(Struct):
    """A prompt and the work that followed. A compaction ends a turn, and the work goes on in one with no prompt."""

    number: int
    prompt: str
    at: float | None
    request: int  # The index of the turn's first request.
    prefix: Prefix | None  # What a rewind to this turn keeps, or None if no rewind can reach the turn.
    tasks: tuple[Task, ...] = ()
    uuid: str = ""  # The uuid of the row that opened the turn.
    before: MeterReading | None = None  # The session's state while the user was typing the prompt.
    running_before: tuple[Job, ...] = ()  # The background jobs that were running before the prompt.
    messages: list[Utterance] = field(default_factory=list)
    ending: Ending = "working"
    tasks_changed: float | None = None
    edited: dict[str, int] = field(default_factory=dict)  # Maps each path to the step of its last edit.
    read: dict[str, int] = field(default_factory=dict)
    removals: list[tuple[int, Removal]] = field(default_factory=list)  # Each removal is paired with its step.
    checks: dict[str, Check] = field(default_factory=dict)  # Checks are keyed by name, such as "pytest".
    failed_step: int = 0  # How many tool results had arrived when a command last failed; 0 if none has.
    shipped: tuple[int, str] | None = None  # The latest step that shipped work, and a sentence saying how.
    commits: list[str] = field(default_factory=list)
    committed: bool = False
    ran_subagent: bool = False  # A subagent's edits do not appear in the main transcript.
    pull_requests: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)  # The paths whose edits were reversed.
    rules: list[str] = field(default_factory=list)  # The path-scoped rules and nested CLAUDE.md files that were loaded.
    skills: dict[str, int] = field(default_factory=dict)  # Maps each skill's name to its length in characters.
    attached: list[str] = field(default_factory=list)
    plan_file: str = ""
    plan_came_back: bool = False
    follows_compaction: bool = False
    keeps_earlier: bool = False  # The compaction before this turn left some earlier messages in place.

    @property
    def id(self) -> str:
        return self.uuid or f"turn-{self.number}"

    def begin_with(self, brief: list[str]) -> None:
        others = [each for each in self.messages if each.kind != "brief"]
        self.messages = [*(Utterance.of("brief", part) for part in brief), *others]

    def latest(self, kind: Speech) -> str:
        for message in reversed(self.messages):
            if message.kind == kind:
                return message.text
        return ""
