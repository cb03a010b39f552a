"""One turn of the conversation: what was said, and what was done."""

from typing import Literal

from msgspec import Struct, field

from advisor.session.background_jobs import Job
from advisor.session.command_effects import Removal
from advisor.session.meter_reading import MeterReading, Prefix
from advisor.transcript.events import Quotation, Task

Speech = Literal[
    "prompt", "message", "shell", "command", "answer", "approval", "refusal",  # The user's words.
    "plan", "reply", "note", "action",  # Claude's. A reply ends its work, and a note comes along the way.
    "summary", "brief", "digest",  # These stand for earlier turns.
    "interruption", "gap",  # These only mark a place.
]  # fmt: skip
Ending = Literal["finished", "working", "interrupted", "hit-limit", "gave-up"]

BY_THE_USER = frozenset({"prompt", "message", "shell", "command", "answer", "approval", "refusal"})


class Utterance(Struct, frozen=True, gc=False):
    kind: Speech
    words: Quotation | str
    size: int  # in UTF-8 bytes, which follow tokens in any script better than characters do
    temporary_path: str = ""  # Set for an action that changed only temporary files.

    @classmethod
    def of(cls, kind: Speech, text: str) -> "Utterance":
        return cls(kind, text, len(text.encode()))

    @property
    def text(self) -> str:
        return str(self.words)


class Check(Struct, frozen=True):
    """The latest run of a test, a build or a linter."""

    command: str
    failure: str | None  # the lines that name it
    step: int


class Turn(Struct):
    """A prompt and the work that followed. A compaction ends a turn, and the work goes on in one with no prompt."""

    number: int
    prompt: str
    at: float | None
    request: int  # its first
    prefix: Prefix | None  # what rewinding to it keeps; None once that is out of reach
    tasks: tuple[Task, ...] = ()
    uuid: str = ""  # of the row that opened it
    before: MeterReading | None = None  # as the user saw the session while typing the prompt
    running_before: tuple[Job, ...] = ()  # The background work that was running then.
    messages: list[Utterance] = field(default_factory=list)
    ending: Ending = "working"
    tasks_changed: float | None = None
    edited: dict[str, int] = field(default_factory=dict)  # by path, the step of the last edit
    read: dict[str, int] = field(default_factory=dict)
    removals: list[tuple[int, Removal]] = field(default_factory=list)  # each with its step
    checks: dict[str, Check] = field(default_factory=dict)  # by the word that makes it one
    failed_step: int = 0  # of the latest command that failed
    shipped: tuple[int, str] | None = None  # the latest step that did, and how
    commits: list[str] = field(default_factory=list)
    committed: bool = False
    ran_subagent: bool = False  # its edits are not in this transcript
    pull_requests: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)  # paths whose edits were reversed
    rules: list[str] = field(default_factory=list)  # path-scoped rules and nested CLAUDE.md
    skills: dict[str, int] = field(default_factory=dict)  # by name, characters
    attached: list[str] = field(default_factory=list)
    plan_file: str = ""
    plan_came_back: bool = False
    follows_compaction: bool = False
    keeps_earlier: bool = False  # that compaction summarised only a part

    @property
    def id(self) -> str:
        return self.uuid or f"turn-{self.number}"

    def begin_with(self, brief: list[str]) -> None:
        others = [each for each in self.messages if each.kind != "brief"]
        self.messages = [*(Utterance.of("brief", part) for part in brief), *others]

    def latest(self, kind: Speech) -> str:
        return next((each.text for each in reversed(self.messages) if each.kind == kind), "")
