"""The sessions that have ended, each with the price of going back to it.

A transcript is read for each, so the app asks on a worker thread. One that cannot be read is named in `problems`.
"""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from advisor import locations, words
from advisor.advice import reasons
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.claude.sessions import (
    claude_folders,
    continuations,
    find_session,
    running_sessions,
    session_files,
    transcript_ends,
)
from advisor.claude.sessions.session_files import SessionFiles
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.history.library import Library
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.handoff import HANDOFF
from advisor.moves.move import Move
from advisor.session import reader


class PastSession(Struct, frozen=True, eq=False):
    advice: Advice
    ended_at: float
    move: Move  # The same that the app recommends for this session.
    command: str  # The shell command that opens the session. Opening it costs nothing.
    then_type: str | None  # What to type in Claude Code before the first prompt, to make the move.

    @property
    def resume_usd(self) -> float | None:
        """The input side of the first prompt, if the session is resumed as it is."""
        return self.advice.prices[CONTINUE].usd

    @property
    def way_back_usd(self) -> float | None:
        return self.advice.prices[self.move].usd

    @property
    def way_back(self) -> str:
        if self.move is CONTINUE:
            return "just resume"
        return f"{self.move.name}, {words.usd(self.way_back_usd)}"

    @property
    def why(self) -> str | None:
        """Why the way back is a compaction, which is seldom the answer to a cold cache."""
        if self.move is not COMPACT:
            return None
        return reasons.why_no_handoff(self.advice.facts, self.advice.prices)


class Candidate(Struct, frozen=True):
    """A transcript with no running client, which has not been read yet."""

    path: Path
    setup: Setup


def candidates(library: Library, sessions: Sequence[SessionFiles]) -> list[Candidate]:
    """Those of the sessions that have ended, each once, the latest first."""
    # Folders can share one history through a link, and a session that runs under any of them has not ended.
    left_out = {session_id for each in claude_folders.setups(library.setup) for session_id in _running_ids(each.root)}
    left_out |= continuations.replaced().keys()  # An undo has put another session in the place of each.
    wanted = [files for files in session_files.one_copy_each(sessions) if files.path.stem not in left_out]
    by_write = sorted(((files.written, files.path) for files in wanted), reverse=True)
    return [Candidate(path, library.setup_of(path)) for path in transcript_ends.latest_first(by_write)]


def read(sessions: list[Candidate], now: float, problems: list[str]) -> Iterator[PastSession]:
    for candidate in sessions:
        try:
            past = of_transcript(candidate.path, candidate.setup, now)
        except (AdvisorError, OSError) as error:
            problems.append(words.problem(f"An ended session is left out. {describe(error)}"))
            continue
        if past:
            yield past


def of_transcript(path: Path, setup: Setup, now: float) -> PastSession | None:
    """None if the session has no conversation to go back to. Raises AdvisorError."""
    if transcript_ends.is_teammate(path):
        return None
    transcript = reader.read_for_advice(path, setup.price_table)
    if not transcript.session.meter.requests:
        return None
    advice = advice_for(transcript, now, setup)
    move = advice.recommendation.move
    has_plugin = advice.prices.materials.has_plugin

    steps = [_as_command(advice, "claude", "--resume", advice.session.id)]
    then_type = advice.prices[move].command
    if move is not CONTINUE and has_plugin:
        then_type = f"/advise {move.name}"
    elif move is HANDOFF:
        steps.insert(0, _as_command(advice, locations.APP, "handoff", advice.session.id, "--arm"))
        then_type = "/clear"
    if advice.session.home:  # Claude Code looks for a session only among those of the working folder.
        steps.insert(0, f"cd {_quoted(advice.session.home)}")
    separator = "; " if sys.platform == "win32" else " && "
    return PastSession(advice, advice.session.last_activity or 0, move, separator.join(steps), then_type)


def _running_ids(root: Path) -> set[str]:
    live = running_sessions.running(root)
    paths = [find_session.of_client(root, client, live) for client in live]
    return {path.stem for path in paths if path}


def _as_command(advice: Advice, *arguments: str) -> str:
    """A command that runs under the session's own Claude folder, and so with its account."""
    command = " ".join(map(_quoted, arguments))
    root = advice.session.root
    if root == locations.claude_root():
        return command
    # With the variable set, Claude Code looks for its login elsewhere, even if the variable names the default folder.
    is_default = root == Path.home() / ".claude"
    if sys.platform == "win32":
        value = "$null" if is_default else _quoted(str(root))
        return f"$env:CLAUDE_CONFIG_DIR = {value}; {command}"
    if is_default:
        return f"env -u CLAUDE_CONFIG_DIR {command}"
    return f"CLAUDE_CONFIG_DIR={_quoted(str(root))} {command}"


def _quoted(text: str) -> str:
    """One word for a POSIX shell, or for PowerShell on Windows."""
    text = words.clean(text).replace("\n", " ")
    if sys.platform != "win32" or words.shell_word(text) == text:
        return shlex.quote(text)
    for quote in "'\u2018\u2019\u201a\u201b":  # PowerShell takes curly quotes for straight ones.
        text = text.replace(quote, quote * 2)
    return f"'{text}'"
