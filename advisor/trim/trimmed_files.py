"""The files that hold what a trim moved out of a conversation.

They lie beside the transcripts, because Claude can read anything there without a permission prompt.
"""

import hashlib
import mmap
import os
import re
import shutil
from pathlib import Path

from advisor.errors import AdvisorError

_FOLDER = "trimmed"
_USED_BY = "used-by-"  # an empty file, named for another session whose stubs point into this folder
_MENTION = re.compile(rb"trimmed[/\\]+([\w-]+)")  # a path into one session's folder, as a transcript spells it


def save(transcript: Path, text: str) -> Path:
    """Returns only once the text has been written and read back. Raises AdvisorError or OSError."""
    data = text.encode(errors="replace")
    path = _folder_of(transcript) / f"{hashlib.sha256(data).hexdigest()[:12]}.txt"
    path.parent.parent.mkdir(mode=0o700, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    _write(path, data)
    if path.read_bytes() != data:
        raise AdvisorError(f"{path} does not hold what was written to it")
    return path


def delete_unused(projects: Path) -> None:
    """Deletes the files that no transcript points to any more."""
    orphans = [folder for folder in _all_folders(projects) if not _has_known_user(folder, projects)]
    if not orphans:
        return
    try:
        _note_users(orphans, projects)
    except OSError:
        return  # a transcript that cannot be read may need them
    for folder in orphans:
        if not _has_known_user(folder, projects):
            shutil.rmtree(folder, ignore_errors=True)


def _write(path: Path, data: bytes) -> None:
    """Unlike `storage.write`, this does not wait for the disk, which takes seconds for the files of one large trim.

    A power cut loses nothing for good, because the transcript still holds the text.
    """
    draft = path.with_suffix(".tmp")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _has_known_user(folder: Path, projects: Path) -> bool:
    # A transcript moves to another project's folder when its session enters a worktree.
    return any(any(projects.glob(f"*/{session}.jsonl")) for session in _sessions_using(folder))


def _note_users(folders: list[Path], projects: Path) -> None:
    """An undo, /branch and --fork-session all copy stubs to another transcript, which can outlive the first.

    Searching every transcript is slow, so each one that is found is noted in the folder.
    """
    for transcript in projects.glob("*/*.jsonl"):
        mentioned = _folders_mentioned_in(transcript)
        for folder in folders:
            if folder.name in mentioned:
                (folder / f"{_USED_BY}{transcript.stem}").touch(mode=0o600)


def _folders_mentioned_in(transcript: Path) -> set[str]:
    if not transcript.is_file() or transcript.stat().st_size == 0:
        return set()
    with transcript.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return {name.decode() for name in _MENTION.findall(content)}


def _folder_of(transcript: Path) -> Path:
    return transcript.absolute().parent / _FOLDER / transcript.stem


def _all_folders(projects: Path) -> list[Path]:
    return [path for path in projects.glob(f"*/{_FOLDER}/*") if path.is_dir() and not path.is_symlink()]


def _sessions_using(folder: Path) -> list[str]:
    return [folder.name, *(path.name.removeprefix(_USED_BY) for path in folder.glob(f"{_USED_BY}*"))]
