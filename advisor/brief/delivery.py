"""A brief that waits for the next /clear in its project, and its delivery by one hook or by several."""

import contextlib
import hashlib
from pathlib import Path

from msgspec import Struct

from advisor import locations, storage
from advisor.client import folders, running_sessions
from advisor.errors import AdvisorError
from advisor.transcript.user_rows import PART_HEADING

HOOK_CHARS = 10_000  # Claude Code passes a longer hook output on only as a preview
LIFETIME_SECONDS = 24 * 3600
PARTS = 8  # hooks that `install` adds to carry it
_PART_CHARS = 9_800


class _Armed(Struct):
    text: str
    at: float
    format: int = 1
    session: str = ""
    project: str = ""  # the folder that the session started in
    folder: str = ""  # the name of its transcript's folder; in format 1, the file's own name


def _file(transcript: Path, project: str) -> Path:
    """Several projects can share a transcript folder. Format 1 had no project, and a file for each folder."""
    key = folders.project_key(project).encode(errors="replace")
    return locations.state_file("armed", hashlib.sha256(key).hexdigest()[:32] if project else transcript.parent.name)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2  # as the client counts


def arm(transcript: Path, project: str, text: str, now: float) -> None:
    if len(_split(text)) > PARTS:
        raise AdvisorError(
            f"The brief has {_length(text):,} characters, and hooks can carry about {PARTS * 9_000:,}. "
            "Give a smaller --budget."
        )
    disarm(transcript, project, now)
    storage.save(
        _file(transcript, project),
        _Armed(text, now, session=transcript.stem, project=project, folder=transcript.parent.name),
    )


def is_armed(transcript: Path, project: str, now: float) -> bool:
    return any(_fresh(file, now) for file in (_file(transcript, project), _file(transcript, "")))


def disarm(transcript: Path, project: str, now: float) -> bool:
    was_armed = is_armed(transcript, project, now)
    for file in (_file(transcript, project), _file(transcript, "")):
        file.unlink(missing_ok=True)
    return was_armed


def deliver(root: Path, transcript: Path, cwd: str, part: int | None, now: float) -> str | None:
    """What one hook of the new session should add, once. A hook with no `part` is the only one that there is."""
    taken = locations.state_file("delivered", transcript.stem)
    for file in _file(transcript, "").parent.glob("*.json"):
        waiting = _fresh(file, now)
        if (
            waiting
            and _is_for(file, waiting, transcript, cwd)
            and not _is_for_another_terminal(root, transcript, waiting)
        ):
            taken.parent.mkdir(mode=0o700, exist_ok=True)
            with contextlib.suppress(FileNotFoundError):  # only one hook can win the rename
                file.replace(taken)
            break
    brief = _fresh(taken, now)
    if brief is None:
        return None
    parts, mark = _split(brief.text), f"{taken.stem}-{brief.at:.3f}"
    if part is None:
        # Taking every part's turn keeps the other kind of hook from delivering it again.
        won = [storage.claim(taken.with_name(f"{mark}-{number}")) for number in range(1, len(parts) + 1)]
        return _newest(brief.text, taken.with_suffix(".md")) if any(won) else None
    if part > len(parts) or not storage.claim(taken.with_name(f"{mark}-{part}")):
        return None
    return (
        parts[0] if len(parts) == 1 else f"{PART_HEADING}{part} of {len(parts)}; read them in order)\n{parts[part - 1]}"
    )


def _is_for(file: Path, waiting: _Armed, transcript: Path, cwd: str) -> bool:
    if not waiting.project:
        return file == _file(transcript, "")
    if folders.same_project(waiting.project, cwd):
        return True
    # The client may have moved to a subfolder or a worktree. A namesake has only the spelling of its path in common.
    is_inside = folders.project_key(cwd).startswith(folders.project_key(waiting.project) + "/")
    is_namesake = folders.project_name(cwd).startswith(folders.project_name(waiting.project)) and not is_inside
    return waiting.folder == transcript.parent.name and not is_namesake


def _split(text: str) -> list[str]:
    """At line ends where there are any, since the parts arrive in no fixed order."""
    if _length(text) <= HOOK_CHARS:
        return [text]
    parts = []
    while text:
        end = _fitting(text, _PART_CHARS)
        if end < len(text):
            end = text.rfind("\n", end * 3 // 4, end) + 1 or end
        parts.append(text[:end])
        text = text[end:]
    return parts


def _fitting(text: str, room: int) -> int:
    """How many of its first characters fit."""
    return len(text[:room].encode("utf-16-le", "replace")[: 2 * room].decode("utf-16-le", "ignore"))


def _newest(text: str, whole: Path) -> str:
    if _length(text) <= HOOK_CHARS:
        return text
    storage.write(whole, text.encode(errors="replace"))
    head = f"{PART_HEADING}with its start cut off. Read the whole of it first: {whole})\n"
    return head + text[-_fitting(text[::-1], HOOK_CHARS - _length(head)) :]


def _is_for_another_terminal(root: Path, transcript: Path, waiting: _Armed) -> bool:
    """The session that was armed is still running, and it is not the client that started us."""
    live = running_sessions.running(folders.root_of(transcript, root))
    armed_in = {each.pid for each in live if each.session_id == waiting.session}
    ours = running_sessions.above_us(live) if armed_in else None
    return ours is not None and ours.pid not in armed_in


def _fresh(path: Path, now: float) -> _Armed | None:
    armed = storage.load(path, _Armed)
    return armed if armed and now - armed.at < LIFETIME_SECONDS else None
