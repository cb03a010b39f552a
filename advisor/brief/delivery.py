"""A brief that waits for the next /clear in its project, and its delivery by one hook or by several."""

import contextlib
import hashlib
from pathlib import Path

from msgspec import Struct

from advisor.claude.sessions import project_transcripts, running_sessions
from advisor.claude.transcript.user_rows import PART_HEADING
from advisor.errors import AdvisorError
from advisor.store import files, records

HOOK_CHARS = 10_000  # Claude Code gives the model only a preview of a hook output that is longer than this.
LIFETIME_SECONDS = 24 * 3600
PARTS = 8  # Without the plugin, `install` adds this many SessionStart hooks, and each carries one part of a brief.
_PART_CHARS = 9_800
_CUT_HEADING = f"{PART_HEADING}with its start cut off."


class _Armed(Struct):
    text: str
    at: float
    format: int = 1
    session: str = ""
    project: str = ""  # The project is the folder that the armed session started in.
    folder: str = ""  # This names the folder that holds the armed session's transcript. Format 1 lacks it.


def _name(transcript: Path, project: str) -> str:
    """What an armed brief is stored under. Files are named by project, since projects can share a transcript folder."""
    if not project:
        # Briefs in format 1 have no project, and are named after the transcript's folder.
        return transcript.parent.name
    key = project_transcripts.project_key(project).encode(errors="replace")
    return hashlib.sha256(key).hexdigest()[:32]


def _file(transcript: Path, project: str) -> Path:
    return records.ARMED.file(_name(transcript, project))


def _length(text: str) -> int:
    """The text's length in UTF-16 units, which is how Claude Code measures a hook's output."""
    return len(text.encode("utf-16-le", "replace")) // 2


def arm(transcript: Path, project: str, text: str, now: float) -> None:
    if len(_split(text)) > PARTS:
        raise AdvisorError(
            f"The brief has {_length(text):,} characters, and hooks can carry about {PARTS * 9_000:,}. "
            "Give a smaller --budget."
        )
    disarm(transcript, project, now)
    records.ARMED.save(
        _name(transcript, project),
        _Armed(text, now, session=transcript.stem, project=project, folder=transcript.parent.name),
    )


def is_armed(transcript: Path, project: str, now: float) -> bool:
    return any(_fresh(file, now) for file in (_file(transcript, project), _file(transcript, "")))


def disarm(transcript: Path, project: str, now: float) -> bool:
    was_armed = is_armed(transcript, project, now)
    records.ARMED.delete(_name(transcript, project))
    records.ARMED.delete(_name(transcript, ""))
    return was_armed


def deliver_whole(root: Path, transcript: Path, cwd: str, now: float) -> str | None:
    """The brief for the new session, for the plugin, which can carry any length. It is given out only once."""
    brief = _brief_for(root, transcript, cwd, now)
    if brief is None:
        return None
    # Every part is claimed, so that hooks with --part do not deliver the same brief again.
    claimed = [_claim(transcript, brief, number) for number in range(1, len(_split(brief.text)) + 1)]
    return brief.text if any(claimed) else None


def deliver(root: Path, transcript: Path, cwd: str, part: int | None, now: float) -> str | None:
    """The text that one hook adds to the new session. Each part of a brief is given out only once.

    A hook with no `part` stands in for all the parts.
    """
    if part is None:
        text = deliver_whole(root, transcript, cwd, now)
        return text and _for_one_hook(text, records.DELIVERED.file(transcript.stem))
    brief = _brief_for(root, transcript, cwd, now)
    if brief is None:
        return None
    parts = _split(brief.text)
    if part > len(parts) or not _claim(transcript, brief, part):
        return None
    if len(parts) == 1:
        return parts[0]
    return f"{PART_HEADING}{part} of {len(parts)}; read them in order)\n{parts[part - 1]}"


def is_cut(delivered: str) -> bool:
    """Whether a text from `deliver` holds only the end of its brief."""
    return delivered.startswith(_CUT_HEADING)


def _brief_for(root: Path, transcript: Path, cwd: str, now: float) -> _Armed | None:
    taken = records.DELIVERED.file(transcript.stem)
    _take_waiting_brief(root, transcript, cwd, taken, now)
    return _fresh(taken, now)


def _claim(transcript: Path, brief: _Armed, part: int) -> bool:
    taken = records.DELIVERED.file(transcript.stem)
    return files.claim(taken.with_name(f"{taken.stem}-{brief.at:.3f}-{part}"))


def _take_waiting_brief(root: Path, transcript: Path, cwd: str, taken: Path, now: float) -> None:
    """Moves the brief that is armed for the new session, if there is one, to `taken`."""
    for file in records.ARMED.all_files():
        waiting = _fresh(file, now)
        if waiting is None or not _is_for(file, waiting, transcript, cwd):
            continue
        if _is_for_another_terminal(root, transcript, waiting):
            continue
        files.make_folder(taken.parent)
        records.DELIVERED.delete_expired()
        # Several hooks run at once, and only one of them can move the file.
        with contextlib.suppress(FileNotFoundError):
            files.replace(file, taken)
        return


def _is_for(file: Path, waiting: _Armed, transcript: Path, cwd: str) -> bool:
    if not waiting.project:
        return file == _file(transcript, "")
    if project_transcripts.same_project(waiting.project, cwd):
        return True
    # The client may have moved to a subfolder or a worktree, and the brief should follow it there.
    # A namesake is a different project whose path happens to give the same transcript folder.
    is_inside = project_transcripts.project_key(cwd).startswith(project_transcripts.project_key(waiting.project) + "/")
    is_namesake = (
        project_transcripts.project_name(cwd).startswith(project_transcripts.project_name(waiting.project))
        and not is_inside
    )
    return waiting.folder == transcript.parent.name and not is_namesake


def _split(text: str) -> list[str]:
    """Splits a brief into parts that each fit one hook. Cuts fall at line ends, since parts arrive in any order."""
    if _length(text) <= HOOK_CHARS:
        return [text]
    parts = []
    while text:
        end = _fitting(text, _PART_CHARS)
        if end < len(text):
            last_newline = text.rfind("\n", end * 3 // 4, end)
            if last_newline != -1:
                end = last_newline + 1
        parts.append(text[:end])
        text = text[end:]
    return parts


def _fitting(text: str, room: int) -> int:
    """How many characters from the start of the text fit in `room` UTF-16 units."""
    encoded = text[:room].encode("utf-16-le", "replace")
    return len(encoded[: 2 * room].decode("utf-16-le", "ignore"))


def _for_one_hook(text: str, stored: Path) -> str:
    """The brief if one hook can carry it. Otherwise its end, under a heading that names a file with the whole brief."""
    if _length(text) <= HOOK_CHARS:
        return text
    whole = stored.with_suffix(".md")
    try:
        files.write(whole, text.encode(errors="replace"))
    except OSError:
        # The stored JSON record is harder to read, but it also holds the whole brief.
        whole = stored
    heading = f"{_CUT_HEADING} Read the whole of it first: {whole})\n"
    kept = _fitting(text[::-1], HOOK_CHARS - _length(heading))
    return heading + text[-kept:]


def _is_for_another_terminal(root: Path, transcript: Path, waiting: _Armed) -> bool:
    """Whether the armed session is still running in a client other than the one that started this hook."""
    live = running_sessions.running(project_transcripts.root_of(transcript, root))
    armed_in = {each.pid for each in live if each.session_id == waiting.session}
    if not armed_in:
        return False
    ours = running_sessions.above_us(live)
    return ours is not None and ours.pid not in armed_in


def _fresh(path: Path, now: float) -> _Armed | None:
    armed = files.load(path, _Armed)
    if armed is None or now - armed.at >= LIFETIME_SECONDS:
        return None
    return armed
