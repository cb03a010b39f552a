"""Each session reduced to its figures, on as many cores as there are."""

import gc
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct, field

from advisor import words
from advisor.baseline import priors
from advisor.baseline.table import PriceTable
from advisor.errors import AdvisorError, describe
from advisor.report.sources import Source
from advisor.session.history import Compaction, Rebuild, Request
from advisor.session.ledger import Charge
from advisor.session.meter_reading import LearnedSizes
from advisor.session.reader import Reader

_WORTH_A_POOL = 30 << 20  # bytes
_BATCH_BYTES = 4 << 20
_MOST_WORKERS = 8


class Digest(Struct):
    session: str
    project: str
    ended: float = 0
    charges: dict[str, Charge] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)
    rebuilds: list[Rebuild] = field(default_factory=list)
    compactions: list[Compaction] = field(default_factory=list)
    learned: LearnedSizes = LearnedSizes()
    skipped_lines: int = 0
    problem: str | None = None

    @property
    def rebuilt(self) -> int:
        """The context to expect after a compaction."""
        return (self.learned.startup or priors.STARTUP) + priors.REBUILD


def digest(path: Path, prices: PriceTable) -> Digest:
    """Raises AdvisorError."""
    reader = Reader(path, prices, purpose="figures")
    reader.load()
    session, meter = reader.session, reader.session.meter
    return Digest(
        words.one_line(session.id),
        session.home or words.one_line(path.parent.name),
        session.last_activity or 0,
        session.ledger.charges,
        meter.requests,
        meter.misses.rebuilds,
        meter.compactions.all,
        meter.learner.learned,
        reader.skipped_lines,
        next(iter(reader.unreadable), None),
    )


def digest_all(sources: Sequence[Source], prices: PriceTable) -> Iterator[tuple[int, list[Digest]]]:
    """Batches of digests, each with the bytes that it covers."""
    batches, workers = _batches(sources), min(_MOST_WORKERS, os.cpu_count() or 1)
    sizes = [sum(source.size for source in batch) for batch in batches]
    if workers == 1 or len(batches) == 1 or sum(sizes) < _WORTH_A_POOL:
        yield from zip(sizes, (_digest_batch(batch, prices) for batch in batches), strict=True)
        return
    from concurrent.futures import ProcessPoolExecutor  # small reports need not wait for this import

    with ProcessPoolExecutor(workers, initializer=gc.disable) as pool:
        for size, packed in zip(sizes, pool.map(partial(_packed, prices=prices), batches), strict=True):
            yield size, msgspec.msgpack.decode(packed, type=list[Digest])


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


def _digest_batch(batch: list[Source], prices: PriceTable) -> list[Digest]:
    digests = []
    for source in batch:
        try:
            digests.append(digest(source.path, prices))
        except AdvisorError as error:
            digests.append(Digest("", "", problem=words.one_line(describe(error), 500)))
    return digests


def _packed(batch: list[Source], prices: PriceTable) -> bytes:
    return msgspec.msgpack.encode(_digest_batch(batch, prices))  # several times faster than pickle
