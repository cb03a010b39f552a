"""Tracks background jobs: work that goes on after its tool call has returned."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.claude.transcript.events import Launch, ToolCall

JobKind = Literal["subagent", "teammate", "command", "monitor", "scheduled task"]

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
    team: str = ""
    agent_id: str = ""  # A teammate's `id` is its name.
    is_idle: bool = False  # A teammate that waits for a message still holds its context, and a /clear would end it.

    @property
    def ends_at(self) -> float | None:
        if self.started and self.lasts:
            return self.started + self.lasts
        return None

    @property
    def label(self) -> str:
        if self.kind == "teammate":
            state = "idle teammate" if self.is_idle else "teammate"
            return f'{state} "{words.one_line(self.id, 60)}"'
        return f'{self.kind} "{words.one_line(self.title, 60)}"'


class BackgroundJobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._scheduled: dict[str, None] = {}

    def running(self, now: float, since: float = 0) -> tuple[Job, ...]:
        """The jobs still running. `since` is when the client started, and only scheduled tasks survive a restart."""
        running = []
        for job in self._jobs.values():
            has_timed_out = (job.ends_at or now) < now
            lost_in_restart = (job.started or since) < since and job.kind != "scheduled task"
            if not (job.ended or has_timed_out or lost_in_restart):
                running.append(job)
        return tuple(running)

    def get(self, job_id: str) -> Job | None:
        """Finds a job by its id. A teammate is also found by its address, name@team, and by its agent's id."""
        job = self._jobs.get(job_id.partition("@")[0])
        if job or not job_id:
            return job
        return next((each for each in self._jobs.values() if each.agent_id == job_id), None)

    def was_scheduled(self, prompt: str) -> bool:
        """Whether this prompt was ever scheduled. Ended tasks count, since a task can end before its prompt comes."""
        return prompt in self._scheduled

    def launched(self, call: ToolCall, launch: Launch, at: float | None) -> None:
        kind = _KINDS.get(call.kind) if launch.team is None else "teammate"
        if kind is None:
            return
        title = call.target or call.instructions or call.tool
        instructions = call.instructions
        if call.tool == "CronCreate":
            title = call.instructions
            instructions = f"On the schedule {call.target}: {call.instructions}"
        self._jobs.pop(launch.id, None)
        self._jobs[launch.id] = Job(
            launch.id,
            kind,
            title,
            instructions,
            started=at,
            lasts=launch.lasts,
            repeats=launch.repeats,
            team=launch.team or "",
            agent_id=launch.agent_id,
        )
        if len(self._jobs) > _KEPT:
            self._forget_one_job()

    def _forget_one_job(self) -> None:
        """Drop the oldest job that has ended, or the oldest job of all if none has ended."""
        jobs = list(self._jobs.values())
        ended = [job for job in jobs if job.ended]
        oldest = (ended or jobs)[0]
        del self._jobs[oldest.id]

    def scheduled(self, prompt: str) -> None:
        if prompt:
            self._scheduled[prompt] = None
        if len(self._scheduled) > _KEPT:
            del self._scheduled[next(iter(self._scheduled))]

    def reported(self, ended: Iterable[str], idle: Iterable[str]) -> None:
        """Take in a notice. A job that repeats goes on after its report."""
        for job in filter(None, map(self.get, idle)):
            self._jobs[job.id] = replace(job, is_idle=True, ended=job.ended or job.kind != "teammate")
        for job in filter(None, map(self.get, ended)):
            if not job.repeats:
                self.stopped(job.id)

    def stopped(self, job_id: str) -> None:
        job = self.get(job_id)
        if job:
            self._jobs[job.id] = replace(job, ended=True)

    def team_deleted(self) -> None:
        for job in list(self._jobs.values()):
            if job.kind == "teammate":
                self.stopped(job.id)

    def messaged(self, job_id: str, text: str, at: float | None) -> None:
        """Restart an idle agent that was sent a message. A message with no text, such as a shutdown, ends the job."""
        job = self.get(job_id)
        if job:
            instructions = text or job.instructions
            self._jobs[job.id] = replace(job, instructions=instructions, started=at, ended=not text, is_idle=False)

    def client_left(self) -> None:
        for job in list(self._jobs.values()):
            if not job.repeats:
                self.stopped(job.id)
