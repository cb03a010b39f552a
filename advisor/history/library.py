"""The user's past sessions: finds them, reads each into a `Digest`, and caches what it has read.

    library = Library(setup)
    digests = library.settled(library.all_sessions())

The report, `tune`, the account, the board's costs and `sessions --since` are views of these digests.
"""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from advisor.claude.sessions import claude_folders, find_session, project_transcripts, session_files
from advisor.claude.sessions.projects import Project
from advisor.claude.sessions.session_files import SessionFiles
from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.history import cache, digest, forks, workers
from advisor.history.digest import Digest
from advisor.history.workers import Progress
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint_version
from advisor.store import records

_LONG_READ_BYTES = 20 << 20  # From this much, reading is shared among processes and shows its progress.

_View = TypeVar("_View")


class Library:
    """With `progress`, long work runs in several processes. Without it none is started, so a thread may use it."""

    def __init__(self, setup: Setup, progress: Progress | None = None) -> None:
        self.setup = setup
        self.progress = progress
        self.problems: list[str] = []  # What could not be searched.
        self._setups: dict[Path, Setup] = {}
        self._settled: tuple[object, list[Digest]] = (None, [])  # The latest result of `settled`, and its inputs.
        self._has_failed = False  # A session could not be read, and the next try may succeed.

    def setup_of(self, transcript: Path) -> Setup:
        """A session is priced by the settings of the Claude folder that it lies in."""
        folder = transcript.parent.parent
        if folder not in self._setups:
            self._setups[folder] = self.setup.for_transcript(transcript)
        return self._setups[folder]

    def prices_of(self, session: Digest) -> PriceTable:
        return self.setup_of(session.transcript).price_table

    def under(self, folders: Sequence[Path], since: float | None = None) -> list[SessionFiles]:
        problems: list[str] = []
        found = session_files.under(folders, problems)
        self.problems += [each for each in problems if each not in self.problems]
        return [files for files in found if files.written >= (since or 0)]

    def all_sessions(self, since: float | None = None) -> list[SessionFiles]:
        """Those of every Claude folder, which were written since then."""
        return self.under([root / "projects" for root in self._roots()], since)

    def with_ids(self, session_ids: Collection[str]) -> list[SessionFiles]:
        """The sessions that still exist. Of one that moved to another folder, this gives the copy that counts."""
        paths: dict[str, Path] = {}
        for root in self._roots():
            for session_id in set(session_ids) - paths.keys():
                path = project_transcripts.transcript_of(root, session_id, "")
                if path:
                    paths[session_id] = path
        folders = sorted({path.parent for path in paths.values()})
        return [files for files in self.under(folders) if paths.get(files.path.stem) == files.path]

    def named(self, name: str, since: float | None = None) -> Path | list[SessionFiles]:
        """What `name` means: one transcript, or the sessions of a project or a folder. Raises AdvisorError."""
        path = self._path_named(name)
        if not path.is_dir():
            return path
        roots = self._roots()
        projects = [Project(root, path) for root in roots]
        nearby = self.under([folder for project in projects for folder in project.transcript_folders()], since)
        own = [files for files in nearby if any(project.owns(files.path) for project in projects)]
        if own or any(project_transcripts.project_folders(root, str(path.resolve())) for root in roots):
            return own
        if (path / "projects").is_dir():
            return self.under([path / "projects"], since)
        return self.under([path], since)

    def read(self, sessions: Sequence[SessionFiles]) -> list[Digest]:
        """Each session's digest. One that cannot be read has a `problem`."""
        digests = []
        unread = []
        for files in sessions:
            price_table = self.setup_of(files.path).price_table
            cached = cache.load(str(files.path), _key_of(files, price_table), Digest)
            if cached:
                digests.append(cached)
            else:
                unread.append((files, price_table))
        if not unread:
            return digests

        records.REPORTS.delete_expired()
        # The largest come first, so that no worker is left alone with a large file at the end.
        unread.sort(key=lambda task: -task[0].size)
        total = sum(files.size for files, _ in unread)
        progress = self.progress_for([files for files, _ in unread])
        done = 0
        for (files, _), packed in zip(unread, workers.results(_read, unread, progress is not None), strict=True):
            digests.append(msgspec.msgpack.decode(packed, type=Digest))
            self._has_failed |= digests[-1].problem is not None
            done += files.size
            if progress:
                progress("Reading transcripts", done, total)
        return digests

    def progress_for(self, sessions: Sequence[SessionFiles]) -> Progress | None:
        """None if these sessions are too little work for several processes and a progress bar."""
        if sum(files.size for files in sessions) < _LONG_READ_BYTES:
            return None
        return self.progress

    def settled(self, sessions: Sequence[SessionFiles], since: float | None = None) -> list[Digest]:
        """The digests, oldest first. Each holds only the charges since then that it was the first to pay."""
        inputs = (since, [files.path for files in sessions])
        if self._settled[0] != inputs:
            self._settled = (None, [])  # The earlier digests are let go first, to spare memory.
            digests = self.read(sessions)
            forks.settle(digests, since)
            self._settled = (inputs, digests)
        return self._settled[1]

    def remembered(
        self, name: str, kind: type[_View], sessions: Sequence[SessionFiles], basis: object, make: Callable[[], _View]
    ) -> _View:
        """A view of these sessions, which is made again only when they, their prices or `basis` have changed."""
        setups = [self.setup_of(files.path) for files in sessions]
        tables = {each.root: each.price_table for each in setups}
        prices = [checkpoint_version.of_prices(each) for each in tables.values()]
        key = cache.key(basis, prices, self.problems, [files.stamps for files in sessions])
        view = cache.load(name, key, kind)
        if view is None:
            view = make()
            if sessions and all(files.is_settled for files in sessions) and not self._has_failed:
                cache.save(name, key, msgspec.msgpack.encode(view))
        return view

    def _roots(self) -> list[Path]:
        return [each.root for each in claude_folders.setups(self.setup)]

    def _path_named(self, name: str) -> Path:
        """Looks in each Claude folder in turn. Raises the first folder's AdvisorError."""
        errors = []
        for root in self._roots():
            try:
                return find_session.named(root, name)
            except AdvisorError as error:
                errors.append(error)
        raise errors[0]


def _key_of(files: SessionFiles, price_table: PriceTable) -> bytes:
    return cache.key(checkpoint_version.of_prices(price_table), files.stamps)


def _read(task: tuple[SessionFiles, PriceTable]) -> bytes:
    """The encoded digest. Bytes pass between processes much faster than objects do."""
    files, price_table = task
    try:
        made = digest.of_transcript(files.path, price_table, files.subagent_files)
    except AdvisorError as error:
        made = digest.left_out(describe(error), files.path)
    packed = msgspec.msgpack.encode(made)
    if made.problem is None and files.is_settled:  # A failed read is not cached, because the next may succeed.
        cache.save(str(files.path), _key_of(files, price_table), packed)
    return packed
