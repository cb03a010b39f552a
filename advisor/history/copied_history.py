"""Finds out whether a transcript's total includes history that the report counts under another session."""

from pathlib import Path

from advisor.claude.sessions import project_transcripts, transcript_ends
from advisor.config import Setup

_MOST_COMPARED = 50


def original_of(path: Path, setup: Setup) -> str | None:
    """The id of that other session. Only files that begin alike are read whole, so this is usually quick."""
    began = transcript_ends.beginning(path).at
    if not began:
        return None
    others = [each for written, each in project_transcripts.transcripts(path.parent) if written >= began]
    alike = {each for each in others[:_MOST_COMPARED] if transcript_ends.beginning(each).at == began}
    if not alike - {path}:
        return None
    # The library is imported late, because few sessions are forks.
    from advisor.history import forks
    from advisor.history.library import Library

    library = Library(setup)
    sessions = [files for files in library.under([path.parent]) if files.path in {path, *alike}]
    share = forks.shares(library.read(sessions), library.prices_of).get(path.stem)
    if share is None or not share.copied_usd:
        return None
    return share.copied_from
