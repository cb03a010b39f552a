"""The transcripts that a report covers."""

import os
from pathlib import Path

from msgspec import Struct

from advisor.client import discovery, folders
from advisor.client.projects import Project
from advisor.session.reader import CALL_LOG


class Source(Struct):
    """A transcript. Its size and age include its subagents' files, which are read with it."""

    path: Path
    size: int = 0
    written: float = 0


def find(root: Path, name: str | None, problems: list[str]) -> Path | list[Source]:
    """One session; or those of a project, of a folder of transcripts or, by default, of all history."""
    if not name:
        return under([root / "projects"], problems)
    path = discovery.named(root, name)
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
        for name in sorted(names):
            path = os.path.join(at, name)
            if (name.lower().endswith(".jsonl") or name == CALL_LOG.name) and (status := status_if_new(path)):
                source = sources.get(parent) or sources.setdefault(path, Source(Path(path)))
                source.size += status.st_size
                source.written = max(source.written, status.st_mtime)
    return list(sources.values())
