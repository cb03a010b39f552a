"""Which session the user means."""

import contextlib
import os
import re
import unicodedata
from pathlib import Path

from advisor.client import folders, registry, succession
from advisor.client.registry import Running
from advisor.errors import AdvisorError
from advisor.transcript.tail import Replaced, Tail

_HEAD_BYTES = 1 << 20


def named(root: Path, name: str) -> Path:
    """A path, or a session id, or the start of one."""
    path = Path(name).expanduser()
    if os.path.exists(path) or not re.fullmatch(r"[\w-]{1,100}", name):
        return path.absolute()
    spellings = {name, name.lower()}
    found = sorted({each for prefix in spellings for each in (root / "projects").glob(f"*/{prefix}*.jsonl")})
    found = [each for each in found if each.stem in spellings] or found
    if len({each.stem for each in found}) > 1:
        raise AdvisorError(f"{name} is the start of {len(found)} session ids; give more of it")
    if not found:
        raise AdvisorError(f"{name}: no such file, and no such session under {root}. --help lists what to give.")
    return max(found, key=lambda each: each.stat().st_mtime)


def of_client(root: Path, client: Running, live: list[Running]) -> Path | None:
    """The transcript that a running client writes to. None until its first prompt."""
    listed = folders.transcript_of(root, client.session_id, client.cwd)
    others = frozenset(entry.session_id for entry in live if entry.slot != client.slot)
    return listed and succession.latest(listed, others)


def runs_in(client: Running, cwd: Path) -> bool:
    return _same_folder(client.cwd, str(cwd))


def of_folder(root: Path, cwd: Path) -> Path | None:
    """This folder's live session, else its latest."""
    here, live = str(cwd.resolve()), registry.running(root)
    if own := [entry for entry in live if runs_in(entry, cwd)]:
        return _newest([of_client(root, entry, live) for entry in own])
    recent = folders.transcripts(*folders.project_folders(root, here))
    return next((path for _, path in recent if _started_in(path, here)), None)


def active(root: Path, cwd: Path) -> Path | None:
    """None while there is nothing to show, or while this folder's client has yet to write its transcript."""
    return of_folder(root, cwd) or elsewhere(root, cwd)


def elsewhere(root: Path, cwd: Path) -> Path | None:
    """The most recently active session, for a folder that has none and no client about to write one."""
    live = registry.running(root)
    if any(runs_in(entry, cwd) for entry in live):
        return None
    running = _newest([of_client(root, entry, live) for entry in live])
    return running or next((path for _, path in folders.transcripts(*folders.all_projects(root))), None)


def _newest(paths: list[Path | None]) -> Path | None:
    return max(filter(None, paths), key=lambda path: path.stat().st_mtime, default=None)


def _same_folder(one: str, other: str) -> bool:
    if not one or "\0" in one:
        return False
    return len({os.path.normcase(unicodedata.normalize("NFC", os.path.realpath(each))) for each in (one, other)}) == 1


def _started_in(path: Path, cwd: str) -> bool:
    with contextlib.suppress(OSError, Replaced):
        for entry in Tail(path).read(_HEAD_BYTES):
            if entry.place:
                return _same_folder(entry.place.cwd, cwd)
    return True
