"""A stored `ReadingState`, so that the next process reads only what was appended to a large transcript.

A checkpoint is disposable. If anything is wrong with one, it is deleted and the transcript is read afresh.
"""

import contextlib
import os
import zlib
from pathlib import Path

from advisor.claude.transcript.file_mark import FileMark
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint_files, checkpoint_version, pickling
from advisor.session.reading_state import ReadingState


class _Checkpoint:
    def __init__(self, state: ReadingState) -> None:
        self.state = state
        self.marks = [FileMark.of(tail.path, tail.offset) for tail in state.tails if tail.offset]


def save(state: ReadingState, price_table: PriceTable) -> None:
    """Store a checkpoint. Errors are ignored, because the transcript can always be read again."""
    path = state.session.path
    name = _name(path, state.has_subagents)
    with contextlib.suppress(Exception), checkpoint_files.writing(name, path, _key(path, price_table)) as file:
        pickling.dump(_Checkpoint(state), file)


def load(path: Path, price_table: PriceTable, with_subagents: bool) -> ReadingState | None:
    name = _name(path, with_subagents)
    if not os.path.exists(checkpoint_files.folder() / name):
        return None
    with contextlib.suppress(Exception), checkpoint_files.reading(name, path, _key(path, price_table)) as file:
        stored = pickling.load(file)
        if isinstance(stored, _Checkpoint) and all(mark.still_holds() for mark in stored.marks):
            return stored.state
    checkpoint_files.delete(name)
    return None


def _name(path: Path, with_subagents: bool) -> str:
    """Name the checkpoint's file. Hooks skip subagents, so a state with subagents gets a separate file."""
    number = zlib.crc32(os.fsencode(path.absolute()))
    if with_subagents:
        return f"{number:08x}-with-subagents"
    return f"{number:08x}"


def _key(path: Path, price_table: PriceTable) -> bytes:
    """The values that must match for a checkpoint to be used: the path as spelled, the code and the prices."""
    return ascii([str(path), checkpoint_version.CODE, checkpoint_version.of_prices(price_table)]).encode()
