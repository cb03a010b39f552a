"""Finds the transcripts below some folders, and groups each with the files of its subagents."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from advisor.claude.sessions import project_transcripts, transcript_ends
from advisor.claude.transcript import subagents

_CALL_LOG = "calls.jsonl.record"
# File systems record times in ticks: a few milliseconds on most, and up to two seconds on some.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class FileStamp(NamedTuple):
    """A file's state. The stamp changes when the file is written or replaced, even with the same size and date."""

    path: str
    size: int
    written_ns: int
    changed_ns: int
    inode: int


class SessionFiles(Struct):
    """A transcript, with the files of its subagents and side calls."""

    path: Path
    seen_ns: int
    stamps: list[FileStamp] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(stamp.size for stamp in self.stamps)

    @property
    def written(self) -> float:
        return max(stamp.written_ns for stamp in self.stamps) / 1e9

    @property
    def is_settled(self) -> bool:
        """Whether the stamps will show any later change. A second write within one clock tick leaves them the same."""
        for stamp in self.stamps:
            has_whole_seconds = stamp.changed_ns % 1_000_000_000 == 0
            tick = _COARSE_TICK_NS if has_whole_seconds else _FINE_TICK_NS
            if min(abs(self.seen_ns - stamp.written_ns), abs(self.seen_ns - stamp.changed_ns)) <= tick:
                return False
        return True

    @property
    def subagent_files(self) -> list[str]:
        return [stamp.path for stamp in self.stamps[1:] if stamp.path.endswith(".jsonl")]


def under(tops: Sequence[Path], problems: list[str]) -> list[SessionFiles]:
    """All sessions below the folders in `tops`. Whatever cannot be read is described in `problems`."""
    search = _FolderSearch(tops, problems)
    for top in tops:
        search.walk(top)
    return list(search.sessions.values())


def one_copy_each(sessions: Iterable[SessionFiles]) -> list[SessionFiles]:
    """The sessions that can be resumed. One that moved to another folder has a file in both, and the fullest counts."""
    copies: dict[str, dict[Path, SessionFiles]] = defaultdict(dict)
    for files in sessions:
        if project_transcripts.is_session_file(files.path.name) and "subagents" not in files.path.parts[-4:]:
            copies[files.path.stem][files.path] = files
    return [each[transcript_ends.fullest(list(each)) or next(iter(each))] for each in copies.values()]


class _FolderSearch:
    """Walks folders and follows links, but takes each file once however many links lead to the file."""

    def __init__(self, tops: Sequence[Path], problems: list[str]) -> None:
        self.sessions: dict[str, SessionFiles] = {}
        self._problems = problems
        self._began_ns = time.time_ns()
        self._seen: set[object] = set()
        # Parent folders count as seen, so that a link to a parent cannot bring in unrelated transcripts.
        for top in tops:
            if top.is_dir():
                self._seen.update(
                    project_transcripts.identity(parent, parent.stat()) for parent in top.resolve().parents
                )

    def walk(self, top: Path) -> None:
        # `os.walk` gives a folder's files before its subfolders, so a session is found before its subagents.
        for folder, subfolders, names in os.walk(top, onerror=self._note_unreadable, followlinks=True):
            if not self._status_if_new(folder):
                subfolders.clear()
                continue
            subfolders.sort()
            session_folder, _, _ = (folder + os.sep).rpartition(f"{os.sep}subagents{os.sep}")
            for name in sorted(names, key=lambda name: (name.startswith("agent-"), name)):
                self._add_file(folder, name, parent_transcript=f"{session_folder}.jsonl")

    def _add_file(self, folder: str, name: str, parent_transcript: str) -> None:
        owner = self.sessions.get(parent_transcript)
        is_log = name.lower().endswith(".jsonl") or name == _CALL_LOG
        describes_subagent = owner is not None and name.endswith(".meta.json")
        if not (is_log or describes_subagent):
            return
        path = os.path.join(folder, name)
        status = self._status_if_new(path)
        if status is None:
            return
        if owner is None and name.startswith("agent-"):
            # Old versions of Claude Code kept a subagent's transcript in the same folder as its session's.
            owner = self.sessions.get(os.path.join(folder, f"{subagents.session_of(Path(path))}.jsonl"))
        if owner is None:
            owner = self.sessions.setdefault(path, SessionFiles(Path(path), self._began_ns))
        owner.stamps.append(FileStamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))

    def _status_if_new(self, path: str) -> os.stat_result | None:
        try:
            status = os.stat(path)
        except OSError as error:
            self._note_unreadable(error)
            return None
        identity = project_transcripts.identity(path, status)
        if identity in self._seen:
            return None
        self._seen.add(identity)
        return status

    def _note_unreadable(self, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self._problems.append(f"Cannot read {error.filename}: {error.strerror}")
