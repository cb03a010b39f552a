"""The report on many sessions: from the store as far as it goes, and the rest on as many cores as there are."""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import partial

import msgspec

from advisor.baseline.price_table import PriceTable
from advisor.errors import AdvisorError, describe
from advisor.report.build import Report, build
from advisor.report.digest import Digest, digest, left_out
from advisor.report.sources import Source
from advisor.report.store import Store

_LONG_RUN_BYTES = 100 << 20
_WORTH_A_POOL = 30 << 20  # bytes
_BATCH_BYTES = 4 << 20
_MOST_WORKERS = 8


def report(
    sources: Sequence[Source], unlisted: list[str], price_table: PriceTable, since: float | None, show_progress: bool
) -> Report:
    """`unlisted` says what the search for `sources` could not read."""
    store, recent = Store(price_table), [source for source in sources if source.written >= (since or 0)]
    if not unlisted and (stored := store.report(recent, since)):
        return stored
    digests = [*_digests(recent, price_table, store, show_progress), *map(left_out, unlisted)]
    made = build(digests, price_table, since)
    if not any(each.problem for each in digests):
        store.keep_report(recent, made)
    return made


def _digests(sources: Sequence[Source], price_table: PriceTable, store: Store, show_progress: bool) -> list[Digest]:
    stored = [store.digest(source) for source in sources]
    found, new = list(filter(None, stored)), [source for source, each in zip(sources, stored, strict=True) if not each]
    if not new:
        return found
    store.prune()
    batches, size = _read(new, price_table, store), sum(source.size for source in new)
    if size < _LONG_RUN_BYTES or not show_progress:
        return found + [each for _, batch in batches for each in batch]
    from rich.console import Console  # only long runs at a terminal pay for this import
    from rich.progress import Progress

    # No refresh thread, since the workers are forked from here.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Reading transcripts", total=size)
        for done, batch in batches:
            bar.update(task, advance=done, refresh=True)
            found += batch
    return found


def _read(sources: Sequence[Source], price_table: PriceTable, store: Store) -> Iterator[tuple[int, list[Digest]]]:
    """Batches of digests, each with the bytes that it covers."""
    batches, workers = _batches(sources), min(_MOST_WORKERS, os.cpu_count() or 1)
    sizes = [sum(source.size for source in batch) for batch in batches]
    work = partial(_packed, price_table=price_table, store=store)
    if workers == 1 or len(batches) == 1 or sum(sizes) < _WORTH_A_POOL:
        yield from zip(sizes, map(_unpacked, map(work, batches)), strict=True)
        return
    from concurrent.futures import ProcessPoolExecutor  # small reports need not wait for this import

    with ProcessPoolExecutor(workers, initializer=gc.disable) as pool:
        yield from zip(sizes, map(_unpacked, pool.map(work, batches)), strict=True)


def _batches(sources: Sequence[Source]) -> list[list[Source]]:
    """Largest first, so that no worker is left alone with a large file at the end."""
    batches: list[list[Source]] = []
    room = 0
    for source in sorted(sources, key=lambda each: -each.size):
        if room <= 0:
            batches.append([])
            room = _BATCH_BYTES
        batches[-1].append(source)
        room -= source.size
    return batches


def _packed(batch: list[Source], price_table: PriceTable, store: Store) -> list[bytes]:
    """As bytes, which cross between processes several times faster than objects."""
    packed = []
    for source in batch:
        try:
            made = digest(source.path, price_table, source.subagent_files)
        except AdvisorError as error:
            made = left_out(describe(error))
        packed.append(msgspec.msgpack.encode(made))
        if made.problem is None:  # its cause may pass
            store.keep_digest(source, packed[-1])
    return packed


def _unpacked(packed: list[bytes]) -> list[Digest]:
    return [msgspec.msgpack.decode(each, type=Digest) for each in packed]
