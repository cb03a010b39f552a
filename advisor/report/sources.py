"""The transcripts that a report covers."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, field

from advisor.client import find_session, folders
from advisor.client.projects import Project
from advisor.session.reader import CALL_LOG
from advisor.transcript import subagents


class Stamp(NamedTuple):
    """It differs once the file has been written to or replaced, even by one with the same size and date."""

    path: str
    size: int
    written_ns: int
    changed_ns: int
    inode: int


class Source(Struct):
    """A transcript, with the files of its subagents and side calls."""

    path: Path
    seen_ns: int
    stamps: list[Stamp] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(stamp.size for stamp in self.stamps)

    @property
    def written(self) -> float:
        return max(stamp.written_ns for stamp in self.stamps) / 1e9

    @property
    def subagent_files(self) -> list[str]:
        return [stamp.path for stamp in self.stamps[1:] if stamp.path.endswith(".jsonl")]


def find(root: Path, name: str | None, problems: list[str]) -> Path | list[Source]:
    """One session; or those of a project, of a folder of transcripts or, by default, of all history."""
    if not name:
        return under([root / "projects"], problems)
    path = find_session.named(root, name)
    if not path.is_dir():
        return path
    project = Project(root, path)
    if own := [source for source in under(project.transcript_folders(), problems) if project.owns(source.path)]:
        return own
    if folders.project_folders(root, str(path.resolve())):
        return []  # another project's sessions, under the same name
    return under([path / "projects" if (path / "projects").is_dir() else path], problems)


def under(tops: list[Path], problems: list[str]) -> list[Source]:
    """Links are followed, and whatever several lead to is taken once."""
    sources: dict[str, Source] = {}
    began = time.time_ns()
    # A link to a folder above would draw in all that lies beside ours.
    seen = {folders.identity(up, up.stat()) for top in tops if top.is_dir() for up in top.resolve().parents}

    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            problems.append(f"Cannot read {error.filename}: {error.strerror}")

    def status_if_new(path: str) -> os.stat_result | None:
        try:
            status = os.stat(path)
        except OSError as error:
            unreadable(error)
            return None
        if (identity := folders.identity(path, status)) in seen:
            return None
        seen.add(identity)
        return status

    # A folder's files come before its subfolders, so a session is known before its subagents are.
    for at, inner, names in (step for top in tops for step in os.walk(top, onerror=unreadable, followlinks=True)):
        if not status_if_new(at):
            inner.clear()
            continue
        inner.sort()
        parent = f"{(at + os.sep).rpartition(f'{os.sep}subagents{os.sep}')[0]}.jsonl"
        for name in sorted(names, key=lambda name: (name.startswith("agent-"), name)):
            path, is_log = os.path.join(at, name), name.lower().endswith(".jsonl") or name == CALL_LOG.name
            if (is_log or (name.endswith(".meta.json") and parent in sources)) and (status := status_if_new(path)):
                owner = sources.get(parent)
                if owner is None and name.startswith("agent-"):  # old clients kept them beside their sessions
                    owner = sources.get(os.path.join(at, f"{subagents.session_of(Path(path))}.jsonl"))
                source = owner or sources.setdefault(path, Source(Path(path), began))
                source.stamps.append(Stamp(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))
    return list(sources.values())
