"""Reads many sessions for the report. Cached figures are reused, and the other transcripts are read in parallel."""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from advisor.config import Setup
from advisor.errors import AdvisorError, describe
from advisor.history.disk_cache import ReportCache
from advisor.history.find_transcripts import SessionFiles
from advisor.history.report.build import PricedAlike, Report, build
from advisor.history.session_figures import Digest, digest, left_out
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint_version

_PROGRESS_BAR_MIN_BYTES = 100 << 20
_POOL_MIN_BYTES = 30 << 20
_BATCH_BYTES = 4 << 20
_MOST_WORKERS = 8


class _Group(Struct, frozen=True):
    sessions: list[SessionFiles]
    price_table: PriceTable


def report(
    sessions: Sequence[SessionFiles], search_problems: list[str], setup: Setup, since: float | None, show_progress: bool
) -> Report:
    """Reports on `sessions`. `search_problems` names what the search for sessions could not read."""
    groups = _by_prices([files for files in sessions if files.written >= (since or 0)], setup)
    recent = [files for group in groups for files in group.sessions]
    cache = ReportCache(*[group.price_table for group in groups], sizes=[len(group.sessions) for group in groups])
    if not search_problems:
        cached = cache.report(recent, since)
        if cached:
            return cached
    read = [PricedAlike(_digests(each.sessions, each.price_table, show_progress), each.price_table) for each in groups]
    read[0].digests.extend(left_out(problem) for problem in search_problems)
    made = build(read, since)
    if not any(each.problem for group in read for each in group.digests):
        cache.keep_report(recent, made)
    return made


def digests(sessions: Sequence[SessionFiles], setup: Setup) -> list[Digest]:
    """Each session's figures, by its own folder's prices. This starts no process, so a thread may call it."""
    found = []
    for group in _by_prices(sessions, setup):
        cache = ReportCache(group.price_table)
        for files in group.sessions:
            found.append(cache.digest(files) or _unpacked(_packed([files], group.price_table, cache))[0])
    return found


def _by_prices(sessions: Sequence[SessionFiles], setup: Setup) -> list[_Group]:
    """Groups the sessions by the prices of the Claude folder that each lies in. There is always one group."""
    groups: dict[str, _Group] = {}
    group_of_folder: dict[Path, _Group] = {}
    for files in sessions:
        folder = files.path.parent.parent
        if folder not in group_of_folder:
            price_table = setup.for_transcript(files.path).price_table
            prices = checkpoint_version.of_prices(price_table)
            group_of_folder[folder] = groups.setdefault(prices, _Group([], price_table))
        group_of_folder[folder].sessions.append(files)
    return list(groups.values()) or [_Group([], setup.price_table)]


def _digests(sessions: Sequence[SessionFiles], price_table: PriceTable, show_progress: bool) -> list[Digest]:
    cache = ReportCache(price_table)
    digests = []
    unread = []
    for files in sessions:
        cached = cache.digest(files)
        if cached:
            digests.append(cached)
        else:
            unread.append(files)
    if not unread:
        return digests

    cache.prune()
    batches = _read(unread, price_table, cache)
    size = _size(unread)
    if show_progress and size >= _PROGRESS_BAR_MIN_BYTES:
        return digests + _collect_with_progress_bar(batches, size)
    for _, batch in batches:
        digests += batch
    return digests


def _collect_with_progress_bar(batches: Iterator[tuple[int, list[Digest]]], total_bytes: int) -> list[Digest]:
    # Rich is imported late, so that only long runs at a terminal wait for the import.
    from rich.console import Console
    from rich.progress import Progress

    digests = []
    # The progress bar must start no refresh thread, because the workers are forked while the bar is open.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Reading transcripts", total=total_bytes)
        for size, batch in batches:
            bar.update(task, advance=size, refresh=True)
            digests += batch
    return digests


def _size(sessions: Sequence[SessionFiles]) -> int:
    return sum(files.size for files in sessions)


def _read(
    sessions: Sequence[SessionFiles], price_table: PriceTable, cache: ReportCache
) -> Iterator[tuple[int, list[Digest]]]:
    """Reads the sessions in batches, and yields each batch's size in bytes with the batch's digests."""
    batches = _batches(sessions)
    workers = min(_MOST_WORKERS, os.cpu_count() or 1)
    read_batch = partial(_packed, price_table=price_table, cache=cache)
    if workers == 1 or len(batches) == 1 or _size(sessions) < _POOL_MIN_BYTES:
        for batch in batches:
            yield _size(batch), _unpacked(read_batch(batch))
        return
    from concurrent.futures import ProcessPoolExecutor  # The pool is imported late, because small reports need none.

    with ProcessPoolExecutor(workers, initializer=gc.disable) as pool:
        for batch, packed in zip(batches, pool.map(read_batch, batches), strict=True):
            yield _size(batch), _unpacked(packed)


def _batches(sessions: Sequence[SessionFiles]) -> list[list[SessionFiles]]:
    """Groups sessions into batches, largest first, so that no worker is left alone with a large file at the end."""
    batches: list[list[SessionFiles]] = []
    room = 0
    for files in sorted(sessions, key=lambda each: -each.size):
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(files)
        room -= files.size
    return batches


def _packed(batch: list[SessionFiles], price_table: PriceTable, cache: ReportCache) -> list[bytes]:
    """Reads a batch and encodes each digest, because bytes pass between processes much faster than objects do."""
    packed = []
    for files in batch:
        try:
            made = digest(files.path, price_table, files.subagent_files)
        except AdvisorError as error:
            made = left_out(describe(error))
        packed.append(msgspec.msgpack.encode(made))
        if made.problem is None:  # A failed read is not cached, because the next read may succeed.
            cache.keep_digest(files, packed[-1])
    return packed


def _unpacked(packed: list[bytes]) -> list[Digest]:
    return [msgspec.msgpack.decode(each, type=Digest) for each in packed]
