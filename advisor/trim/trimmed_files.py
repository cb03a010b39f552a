"""The files that hold what a trim moved out of a conversation.

They lie beside the transcripts, because Claude can read anything there without a permission prompt.
"""

import contextlib
import hashlib
import mmap
import re
from pathlib import Path

from advisor.errors import AdvisorError
from advisor.store import files

_FOLDER = "trimmed"
_USED_BY = "used-by-"  # an empty file, named for another session whose stubs point into this folder
_MENTION = re.compile(rb"trimmed[/\\]+([\w-]+)")  # a path into one session's folder, as a transcript spells it
_OUR_FILE = re.compile(rf"\.?[0-9a-f]{{12}}\.(txt|.*tmp)|{_USED_BY}.+")  # moved text, a draft of it, or a marker


def save(transcript: Path, text: str) -> Path:
    """Returns only once the text has been written and read back. Raises AdvisorError or OSError."""
    data = text.encode(errors="replace")
    path = _folder_of(transcript) / f"{hashlib.sha256(data).hexdigest()[:12]}.txt"
    files.make_folder(path.parent)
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
            _delete(folder)


def kept(projects: Path) -> list[Path]:
    """Every file of moved text."""
    return [
        path for folder in _all_folders(projects) for path in folder.glob("*.txt") if _OUR_FILE.fullmatch(path.name)
    ]


def _delete(folder: Path) -> None:
    """Only our own files go, and then each folder that this leaves empty."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            if _OUR_FILE.fullmatch(path.name):
                path.unlink()
        folder.rmdir()
        folder.parent.rmdir()


def _write(path: Path, data: bytes) -> None:
    """Waiting for the disk would take seconds for one large trim, and the transcript still holds the text."""
    files.write(path, data, durable=False)


def _has_known_user(folder: Path, projects: Path) -> bool:
    # A transcript moves to another project's folder when its session enters a worktree.
    return any(any(projects.glob(f"*/{session}.jsonl")) for session in _sessions_using(folder))


def _note_users(folders: list[Path], projects: Path) -> None:
    """An undo, /branch and --fork-session all copy stubs to another transcript, which can outlive the first.

    Searching every transcript is slow, so each one that is found is noted in the folder.
    """
    for transcript in _all_transcripts(projects):
        mentioned = _folders_mentioned_in(transcript)
        for folder in folders:
            if folder.name in mentioned:
                files.claim(folder / f"{_USED_BY}{transcript.stem}")


def _all_transcripts(projects: Path) -> list[Path]:
    """Raises OSError for a folder that cannot be listed, which `glob` would pass over in silence."""
    folders = [folder for folder in projects.iterdir() if folder.is_dir()]
    return [path for folder in folders for path in folder.iterdir() if path.suffix == ".jsonl"]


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
