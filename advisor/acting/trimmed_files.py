"""The files that hold what a trim moved out of a conversation.

They lie beside the transcripts, because Claude can read anything there without a permission prompt.
"""

import hashlib
import shutil
from pathlib import Path

from advisor import storage
from advisor.errors import AdvisorError

_FOLDER = "trimmed"
_USED_BY = "used-by-"  # an empty file, named for another session whose stubs point into this folder


def save(transcript: Path, text: str) -> Path:
    """Returns only once the text has been written and read back. Raises AdvisorError or OSError."""
    data = text.encode(errors="replace")
    path = _folder_of(transcript) / f"{hashlib.sha256(data).hexdigest()[:12]}.txt"
    path.parent.parent.mkdir(mode=0o700, exist_ok=True)
    storage.write(path, data)
    if path.read_bytes() != data:
        raise AdvisorError(f"{path} does not hold what was written to it")
    return path


def share(transcript: Path, with_session: str) -> None:
    """Keeps the files that a transcript's stubs point to for as long as a copy of it exists. Raises OSError."""
    for folder in _all_folders(transcript.parent.parent):
        if transcript.stem in _sessions_using(folder):
            (folder / f"{_USED_BY}{with_session}").touch(mode=0o600)


def delete_unused(projects: Path) -> None:
    """Deletes the files of sessions whose transcripts have gone."""
    for folder in _all_folders(projects):
        # A transcript moves to another project's folder when its session enters a worktree.
        transcripts = (path for each in _sessions_using(folder) for path in projects.glob(f"*/{each}.jsonl"))
        if not any(transcripts):
            shutil.rmtree(folder, ignore_errors=True)


def _folder_of(transcript: Path) -> Path:
    return transcript.absolute().parent / _FOLDER / transcript.stem


def _all_folders(projects: Path) -> list[Path]:
    return [path for path in projects.glob(f"*/{_FOLDER}/*") if path.is_dir() and not path.is_symlink()]


def _sessions_using(folder: Path) -> list[str]:
    return [folder.name, *(path.name.removeprefix(_USED_BY) for path in folder.glob(f"{_USED_BY}*"))]
