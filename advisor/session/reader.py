"""Keeps a session up to date with its files: the transcript, the subagents' files and the log of side calls."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from advisor import words
from advisor.claude.sessions import project_transcripts, transcript_ends
from advisor.claude.transcript import events, subagents
from advisor.claude.transcript.events import Entry
from advisor.claude.transcript.parse import belongs_to
from advisor.claude.transcript.tail import MAX_LINE_BYTES, Replaced, Tail
from advisor.errors import AdvisorError, describe
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint, checkpoint_files
from advisor.session.history_records import Reset
from advisor.session.meter.ledger import Ledger
from advisor.session.reading_state import CALL_LOG as CALL_LOG
from advisor.session.reading_state import ReadingState
from advisor.session.session import Session
from advisor.session.work.agents import Agent
from advisor.session.work.background_jobs import Job

CHECKPOINT_BYTES = 2 << 20  # Fewer new bytes than this are about as quick to read again as to store.
_LONG_READ_BYTES = 256 << 20
_HEAD_LIMIT = 4 << 20
_SUBAGENT_FOLDERS_SINCE = (2, 1, 14)  # This is the oldest client seen to keep subagents in a folder.
_DATED = (
    *(events.Response, events.Prompt, events.ToolResults, events.Boundary, events.RequestSent),
    *(events.SlashCommand, events.Notice, events.Queued, events.Remark, events.Signal, events.LimitReached),
)
_TITLE_EVENTS = frozenset({events.SessionLabel, events.HandedOver, events.Prompt})

# Reading for "figures" skips text, as a report can. Reading for "advice" skips subagents, so spend is unknown.
Purpose = Literal["everything", "figures", "advice"]


class Totals(Struct, frozen=True):
    """A session's total spend, and the problems met while reading its files."""

    spent_usd: float | None = None
    skipped_lines: int = 0
    problems: tuple[str, ...] = ()


class Reader:
    """Reads one session's files, and then whatever is appended to them.

    `until` gives the session as it stood at that time. `subagent_files` saves searching for those files.
    `watch` is called after each row of the transcript has been applied.
    """

    def __init__(
        self,
        path: Path,
        price_table: PriceTable,
        until: float | None = None,
        purpose: Purpose = "everything",
        subagent_files: list[str] | None = None,
        watch: Callable[[Entry, Session], None] | None = None,
    ) -> None:
        self.path = path
        self._purpose = purpose
        self._price_table = price_table
        self._until = until
        self._subagent_files = subagent_files
        self._watch = watch
        self._keeps_checkpoint = False
        self._start_over()

    def _start_over(self) -> None:
        figures_only = self._purpose == "figures"
        session = Session(self.path, self._price_table, figures_only)
        self.caught_up = False  # True when the last poll reached the end of every file.
        self.file_of: dict[str, str] = {}  # Maps the id of each subagent response to its file, for reports.
        self._title_rows: dict[object, int] = {}
        self._state = ReadingState(session, "figures" if figures_only else "all")
        self._unreadable: dict[str, str] = {}
        self._owned: dict[Path, bool] = {}
        self._teammate_files: dict[str, Job] = {}
        self._reached_until = False
        self._left_out_rows = False  # True when rows later than `until` were skipped.
        self._bytes_in_checkpoint = 0
        self._reset_in_checkpoint: Reset | None = None
        self._is_resuming = False  # True from loading a checkpoint until reaching the end of the files.

    @property
    def session(self) -> Session:
        return self._state.session

    @property
    def bytes_read(self) -> int:
        return self._state.bytes_read

    @property
    def title_offsets(self) -> tuple[int, ...]:
        """Where the rows that decide the session's title begin. They are noted only when reading for figures."""
        return tuple(sorted(self._title_rows.values()))

    @property
    def skipped_lines(self) -> int:
        return sum(tail.corrupt + tail.too_long for tail in self._state.tails)

    @property
    def spend_is_known(self) -> bool:
        ledger = self.session.ledger
        if self._purpose == "advice" or self._unreadable:
            return False
        if self.skipped_lines and not ledger.charges:
            return False
        return not (ledger.unpriced_models or ledger.unmeasured)

    @property
    def totals(self) -> Totals:
        spent = self.session.ledger.priced_usd if self.spend_is_known else None
        return Totals(spent, self.skipped_lines, tuple(self.problems))

    @property
    def unreadable(self) -> list[str]:
        return list(self._unreadable.values())

    @property
    def problems(self) -> list[str]:
        found = [f"Spend is unknown: cannot read {cause}" for cause in self.unreadable]
        unmeasured = self.session.ledger.unmeasured
        if unmeasured:
            found.append(f"Spend is unknown: {words.count(unmeasured, 'response')} came with no token counts")
        if self.skipped_lines:
            too_long = ""
            if self._state.transcript.too_long:
                too_long = f" ({self._state.transcript.too_long} over the {MAX_LINE_BYTES >> 20} MB limit)"
            found.append(f"{words.count(self.skipped_lines, 'unreadable line')} skipped{too_long}; totals may be low")
        return found

    def size(self) -> int:
        """The bytes in all the files that this reader reads."""
        total = 0
        for path in (str(self.path), str(self._state.call_log.path), *self._find_subagent_files()):
            with contextlib.suppress(OSError):
                total += os.path.getsize(path)
        return total

    def load(self) -> None:
        """Read the whole session for the first time. Raises AdvisorError."""
        self.open()
        self.resume()
        self.catch_up()

    def open(self) -> None:
        """Read just enough to refuse a file that is no transcript. Raises AdvisorError."""
        if self._purpose != "figures":
            checkpoint_files.tidy()
        with _as_advisor_error():
            _require_transcript(self.path)

    def resume(self) -> None:
        """Skip ahead to a stored checkpoint, if one fits, and keep the checkpoint up to date from now on."""
        if self._purpose == "figures":
            return
        self._keeps_checkpoint = True
        variants: list[checkpoint.Variant] = [""]
        if self._purpose == "everything":
            variants.insert(0, "-with-subagents")
        if self._until is not None:
            variants.append("-before-reset")
        for variant in variants:
            state = checkpoint.load(self.path, self._price_table, variant)
            if state and not self._is_too_late(state.latest_at):
                self._start_over()
                self._state = state
                self._note_checkpoint()
                self._is_resuming = True
                return

    def _note_checkpoint(self) -> None:
        self._bytes_in_checkpoint = self.bytes_read
        self._reset_in_checkpoint = self.session.latest_reset

    def catch_up(self) -> None:
        """Read to the end of every file. Raises AdvisorError."""
        with _as_advisor_error():
            self.poll(_LONG_READ_BYTES)
            while not self.caught_up:
                self.poll(_LONG_READ_BYTES)

    def poll(self, most_bytes: int = sys.maxsize) -> bool:
        """Read up to `most_bytes` of new data, and return whether anything changed. Raises OSError."""
        before = (self.session, self.bytes_read, len(self._unreadable))
        try:
            self._read_files(most_bytes)
        except Replaced:
            self._start_over()
            self._read_files(most_bytes)
        return before != (self.session, self.bytes_read, len(self._unreadable))

    def _read_files(self, most_bytes: int) -> None:
        state = self._state
        stop = state.transcript.offset + most_bytes
        self._read_call_log()
        self._read_transcript(stop)
        if self._is_resuming and not state.is_exact:
            raise Replaced  # Going on from this checkpoint would differ from a fresh read, so start again.
        bytes_left = stop - state.transcript.offset
        # A checkpoint is stored before subagents are added, because hooks need one without subagents.
        self._store_if_due(is_partway=bytes_left <= 0)
        if bytes_left <= 0:
            self.caught_up = False
            return
        state.fold_waiting_calls()
        self.caught_up = self._read_subagents(bytes_left)
        self._store_if_due(is_partway=not self.caught_up)
        if self.caught_up:
            self._is_resuming = False

    def _store_if_due(self, is_partway: bool) -> None:
        if not self._keeps_checkpoint or self._left_out_rows or self._unreadable or not self._state.is_exact:
            return
        enough = CHECKPOINT_BYTES
        if is_partway:
            # The client stops a hook that takes too long, so a very long read for advice stores its progress.
            if self._purpose != "advice":
                return
            enough = max(_LONG_READ_BYTES, self._bytes_in_checkpoint)
        if self.bytes_read - self._bytes_in_checkpoint >= enough:
            is_past_a_reset = self.session.latest_reset != self._reset_in_checkpoint
            if self._bytes_in_checkpoint and is_past_a_reset and not self._state.has_subagents:
                checkpoint.keep_from_before_reset(self.path)
            checkpoint.save(self._state, self._price_table)
            self._note_checkpoint()

    def _is_too_late(self, at: float | None) -> bool:
        return self._until is not None and at is not None and at > self._until

    def _read_transcript(self, stop: int) -> None:
        if self._reached_until:
            return
        state = self._state
        notes_titles = self._purpose == "figures"
        row_start = state.transcript.offset
        for entry in state.transcript.read(stop):
            if notes_titles:
                if type(entry.event) in _TITLE_EVENTS:
                    self._note_title_row(entry.event, row_start)
                row_start = state.transcript.offset
            if self._until is not None and self._is_too_late(entry.at) and isinstance(entry.event, _DATED):
                self._left_out_rows = True
                if entry.uuid is None:
                    # Only the conversation's rows are in order. A fork opens with the queue's rows for its first
                    # prompt, ahead of the older history that it copies.
                    continue
                self._reached_until = True
                return
            state.add_row(entry)
            if self._watch:
                self._watch(entry, state.session)

    def _note_title_row(self, event: events.Event | None, offset: int) -> None:
        if isinstance(event, events.SessionLabel) and event.value and event.kind in ("title", "own-title"):
            self._title_rows[event.kind] = offset
        elif isinstance(event, events.HandedOver):
            self._title_rows.setdefault(event.parts[0][:100] if event.parts else "", offset)
        elif isinstance(event, events.Prompt) and len(self.session.prompts.all) <= 2:
            # The first prompt may be a pasted brief, and the second then stands in for a title.
            self._title_rows[len(self.session.prompts.all)] = offset

    def _read_call_log(self) -> None:
        state = self._state
        try:
            for entry in self._side_entries(state.call_log, sys.maxsize):
                # The log's other rows only repeat what a call sent and what it was billed.
                if isinstance(entry.event, events.CallSent | events.CallBilled):
                    state.add_call(entry)
        except Replaced:
            state.call_log = Tail(state.call_log.path, "aside")
            state.is_exact = False

    def _read_subagents(self, most_bytes: int) -> bool:
        """Read up to `most_bytes` from the subagents' files, and return whether all were read to the end."""
        for name in (*self._find_subagent_files(), *self._find_teammate_files()):
            most_bytes -= self._read_subagent(name, most_bytes)
            if most_bytes <= 0:
                return False
        return True

    def _read_subagent(self, name: str, most_bytes: int) -> int:
        """Read up to `most_bytes` from one subagent's file, and return the number of bytes read."""
        state = self._state
        if name not in state.subagents:
            state.subagents[name] = Tail(Path(name), "aside")
            state.session.agents[name] = self._new_agent(name)
        tail = state.subagents[name]
        start = tail.offset
        try:
            for entry in self._side_entries(tail, start + most_bytes):
                state.add_subagent_row(entry, name)
                if self._purpose == "figures" and isinstance(entry.event, events.Response):
                    self.file_of.setdefault(entry.event.id, name)
        except Replaced:
            # The next poll reads the replaced file from its start. The ledger counts no response twice.
            del state.subagents[name]
            state.is_exact = False
        agent = state.session.agents[name]
        if self._purpose == "everything" and tail.offset > start and not agent.title:
            agent.title = subagents.title_of(tail.path)
        return tail.offset - start

    def _new_agent(self, file: str) -> Agent:
        job = self._teammate_files.get(file)
        if job is None:
            return Agent(subagents.agent_id(Path(file)), self.session.ledger)
        return Agent(f"{job.id}@{job.team}", Ledger(self._price_table))

    def _find_teammate_files(self) -> list[str]:
        """A teammate in a terminal of its own writes an ordinary transcript, beside its lead's."""
        if self._purpose != "everything":
            return []
        jobs = self.session.work.background.running(self.session.last_activity or 0)
        has_file = {agent.id for agent in self.session.agents.values() if agent.ledger is self.session.ledger}
        has_file |= {job.agent_id for job in self._teammate_files.values()}
        teammates = {(job.team, job.id): job for job in jobs if job.kind == "teammate" and job.agent_id not in has_file}
        if teammates:
            for written, path in project_transcripts.transcripts(self.path.parent):
                if written < (self.session.started or 0):
                    break
                start = transcript_ends.beginning(path)
                job = teammates.get((start.team, start.teammate))
                if job:
                    self._teammate_files[str(path)] = job
        return list(self._teammate_files)

    def _side_entries(self, tail: Tail, stop: int) -> Iterator[Entry]:
        """New entries from a file beside the transcript, which may be absent or unreadable. Raises Replaced."""
        name = str(tail.path)
        try:
            for entry in tail.read(stop):
                if self._is_too_late(entry.at):
                    self._left_out_rows = True
                else:
                    yield entry
            self._unreadable.pop(name, None)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._unreadable[name] = words.problem(describe(error))

    def _find_subagent_files(self) -> list[str]:
        folder = self.path.parent / self.path.stem
        if self._purpose == "advice":
            return []
        if self._subagent_files is not None:
            return self._subagent_files
        found = self._files_in_subagent_folder(folder)
        release = self.session.place.release
        if release and release < _SUBAGENT_FOLDERS_SINCE:
            for path in self.path.parent.glob("agent-*.jsonl"):
                if self._is_own_subagent(path):
                    found.append(str(path))
        return sorted(found)

    def _files_in_subagent_folder(self, session_folder: Path) -> list[str]:
        found = []
        errors: list[OSError] = []
        for folder, _, names in os.walk(session_folder / "subagents", onerror=errors.append):
            found += [os.path.join(folder, name) for name in names if name.endswith(".jsonl")]
        self._unreadable.pop(str(session_folder), None)
        denied = [error for error in errors if not isinstance(error, FileNotFoundError | NotADirectoryError)]
        if denied:
            self._unreadable[str(session_folder)] = words.problem(describe(denied[0]))
        return found

    def _is_own_subagent(self, path: Path) -> bool:
        """Old clients kept all sessions' subagent files in one folder. A file's first row names its session."""
        if path not in self._owned:
            with contextlib.suppress(OSError), path.open("rb") as file:
                row = file.readline(MAX_LINE_BYTES)
                if row.endswith(b"\n"):
                    self._owned[path] = belongs_to(row, self.session.id)
        return self._owned.get(path, False)


def _require_transcript(path: Path) -> None:
    """An empty file is a session that has yet to begin; anything else must start with rows that we know."""
    if not path.exists():
        raise AdvisorError(f"{path}: no such file")
    if not path.is_file():
        raise AdvisorError(f"{path} is not a transcript: it is no regular file")
    head = Tail(path, "figures")
    for _ in head.read(_HEAD_LIMIT):
        if head.recognised:
            return
    if head.too_long:
        raise AdvisorError(f"{path} is not a transcript: it has a line over {MAX_LINE_BYTES >> 20} MB")
    if head.offset or head.unfinished:
        raise AdvisorError(f"{path} is not a transcript: it has no Claude Code rows (JSON lines in UTF-8)")


@contextlib.contextmanager
def _as_advisor_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AdvisorError(f"Cannot read {describe(error)}") from error


def read(path: Path, price_table: PriceTable, until: float | None = None) -> Reader:
    reader = Reader(path, price_table, until)
    reader.load()
    return reader


def read_for_advice(path: Path, price_table: PriceTable, until: float | None = None) -> Reader:
    """Read enough for the same advice as `read` gives. Subagents are skipped, so the spend is unknown."""
    reader = Reader(path, price_table, until, "advice")
    reader.load()
    return reader
