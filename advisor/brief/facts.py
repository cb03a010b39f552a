"""What a run of turns established. The brief, the focus line and the audit all draw on this."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from advisor import words
from advisor.brief import sentences
from advisor.secrets import mask
from advisor.session import commands
from advisor.session.work import Run, Turn
from advisor.transcript.events import Task

_SUBSTANTIAL = 30  # characters; a shorter prompt is usually "yes" or "go on"
_FAILURE_TURNS = 3
_CHECKS = 8


class Facts:
    """Lists are in order of worth, which mostly means newest first. Secrets are masked."""

    def __init__(self, turns: Sequence[Turn], home: str) -> None:
        self.turns = turns
        self.home = home

    @cached_property
    def prompted(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.prompt]

    @property
    def goal(self) -> str:
        """What the session set out to do."""
        first = next((turn for turn in self.prompted[:3] if is_substantial(turn.prompt)), None)
        return mask((first or self.prompted[0]).prompt) if self.prompted else ""

    @property
    def current_request(self) -> str:
        return next((mask(turn.prompt) for turn in reversed(self.prompted) if is_substantial(turn.prompt)), "")

    @cached_property
    def summary(self) -> str:
        return next((turn.summary for turn in reversed(self.turns) if turn.summary), "")

    @cached_property
    def demands(self) -> list[tuple[str, int]]:
        """The user's constraints and choices, word for word, each with its weight."""
        found: dict[str, int] = {}
        for turn in reversed(self.turns):
            for remark in turn.remarks:  # answers to questions, and reasons for refusing a tool
                if sentences.is_typed(remark):
                    found.setdefault(words.one_line(mask(remark), 400), 1 if remark.rstrip(") ").endswith("?") else 2)
            for sentence, weight in sentences.demands(turn.prompt):
                found.setdefault(sentence, weight)
        return sorted(found.items(), key=lambda each: -each[1])

    @property
    def constraints(self) -> list[str]:
        return [sentence for sentence, weight in self.demands if weight >= 3]

    def decisions(self) -> Iterator[str]:
        for turn in reversed(self.turns):
            for text in (turn.reply, *reversed(turn.notes)):
                yield from sentences.decisions(text)[:2]

    def dead_ends(self) -> Iterator[str]:
        for turn in reversed(self.turns[-30:]):
            if turn.undone:
                files = words.some([self.path(path) for path in dict.fromkeys(turn.undone)])
                yield f"Edits were made and then undone in {files}."
            for run in turn.runs.values():
                if not run.error and commands.discards_work(run.command):
                    yield f"Work was discarded with `{self.command(run)}`."
            for text in (turn.reply, *reversed(turn.notes)):
                yield from sentences.setbacks(text)[:1]

    @cached_property
    def changed(self) -> list[str]:
        return list(dict.fromkeys(self.path(path) for turn in reversed(self.turns) for path in reversed(turn.edited)))

    @cached_property
    def only_read(self) -> list[str]:
        read = dict.fromkeys(self.path(path) for turn in reversed(self.turns) for path in reversed(turn.read))
        changed = set(self.changed)
        return [path for path in read if path not in changed]

    @property
    def open_tasks(self) -> list[Task]:
        return [task for task in self.turns[-1].tasks if task.status != "completed"] if self.turns else []

    @cached_property
    def runs(self) -> list[Run]:
        """The latest run of each command."""
        latest: dict[str, Run] = {}
        for turn in reversed(self.turns):
            for command, run in reversed(turn.runs.items()):
                latest.setdefault(command, run)
        return list(latest.values())

    @cached_property
    def latest_checks(self) -> list[Run]:
        """Runs that differ only in how their output was filtered are one check."""
        latest: dict[str, Run] = {}
        for run in (run for run in self.runs if commands.is_check(run.command)):
            latest.setdefault(run.command.partition(" | ")[0].removesuffix(" 2>&1"), run)
            if len(latest) == _CHECKS:
                break
        return list(latest.values())

    @cached_property
    def last_edit_step(self) -> int:
        return max((step for turn in self.turns for step in turn.edited.values()), default=0)

    @cached_property
    def last_failure(self) -> Run | None:
        """The latest command that failed and has not passed since."""
        return next((run for run in self.runs if run.error), None)

    @property
    def open_failure(self) -> Run | None:
        """That failure, if it is recent and no check has passed after it."""
        failure = self.last_failure
        if failure is None or not any(failure.command in turn.runs for turn in self.turns[-_FAILURE_TURNS:]):
            return None
        later = (run for run in self.runs if run.step > failure.step)
        return None if any(commands.is_check(run.command) or commands.ships(run.command) for run in later) else failure

    def path(self, path: str) -> str:
        return words.relative(path, self.home)

    def command(self, run: Run, width: int = 200) -> str:
        return words.clip(mask(commands.headline(run.command)).strip().replace("\n", " ⏎ "), width)


def is_substantial(prompt: str) -> bool:
    return len(prompt) >= _SUBSTANTIAL
