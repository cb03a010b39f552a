"""Work that goes on after its tool call has returned."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.transcript.events import Launch, ToolCall

JobKind = Literal["subagent", "command", "monitor", "scheduled task"]

_KINDS: dict[str, JobKind] = {"agent": "subagent", "run": "command", "monitor": "monitor", "schedule": "scheduled task"}
_KEPT = 200


class Job(Struct, frozen=True):
    id: str
    kind: JobKind
    title: str
    instructions: str
    started: float | None
    lasts: float | None = None
    repeats: bool = False
    ended: bool = False

    @property
    def ends_at(self) -> float | None:
        return self.started + self.lasts if self.started and self.lasts else None

    @property
    def label(self) -> str:
        return f'{self.kind} "{words.one_line(self.title, 60)}"'


class Background:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._scheduled: dict[str, None] = {}

    def running(self, now: float, since: float = 0) -> tuple[Job, ...]:
        """`since` is when the present client started. Only a schedule outlives the one that made it."""
        return tuple(
            job
            for job in self._jobs.values()
            if not job.ended
            and (job.ends_at or now) >= now
            and ((job.started or since) >= since or job.kind == "scheduled task")
        )

    def was_scheduled(self, prompt: str) -> bool:
        """Ever, since the row that says a task has fired may come before its prompt."""
        return prompt in self._scheduled

    def launched(self, call: ToolCall, launch: Launch, at: float | None) -> None:
        if kind := _KINDS.get(call.kind):
            title = call.instructions if call.tool == "CronCreate" else call.target or call.instructions or call.tool
            when = f"On the schedule {call.target}: " if call.tool == "CronCreate" else ""
            job = Job(launch.id, kind, title, when + call.instructions, at, launch.lasts, launch.repeats)
            self._jobs.pop(job.id, None)
            self._jobs[job.id] = job
            if len(self._jobs) > _KEPT:
                del self._jobs[next((key for key, each in self._jobs.items() if each.ended), next(iter(self._jobs)))]

    def scheduled(self, prompt: str) -> None:
        if prompt:
            self._scheduled[prompt] = None
        if len(self._scheduled) > _KEPT:
            del self._scheduled[next(iter(self._scheduled))]

    def reported(self, job_id: str) -> None:
        """A notice ends a job, unless it is one that repeats."""
        if (job := self._jobs.get(job_id)) and not job.repeats:
            self.stopped(job_id)

    def stopped(self, job_id: str) -> None:
        if job := self._jobs.get(job_id):
            self._jobs[job_id] = replace(job, ended=True)

    def messaged(self, job_id: str, text: str, at: float | None) -> None:
        """A message sets an idle agent to work again. One with no text, such as a shutdown request, does not."""
        if job := self._jobs.get(job_id):
            self._jobs[job_id] = replace(job, instructions=text or job.instructions, started=at, ended=not text)

    def client_left(self) -> None:
        for job in list(self._jobs.values()):
            if not job.repeats:
                self.stopped(job.id)
