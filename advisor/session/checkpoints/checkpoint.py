"""A stored `ReadingState`, so that the next process reads only what was appended to a large transcript.

A checkpoint is disposable. If anything is wrong with one, it is deleted and the transcript is read afresh.
"""

import contextlib
import os
import zlib
from pathlib import Path
from typing import Literal

from advisor.claude.transcript.file_mark import FileMark
from advisor.pricing.price_table import PriceTable
from advisor.session.checkpoints import checkpoint_files, checkpoint_version, pickling
from advisor.session.reading_state import ReadingState
from advisor.store import files

# Hooks skip subagents, so a state with subagents has its own file. An undo needs the state from before a reset.
Variant = Literal["", "-with-subagents", "-before-reset"]


class _Checkpoint:
    def __init__(self, state: ReadingState) -> None:
        self.state = state
        self.marks = [FileMark.of(tail.path, tail.offset) for tail in state.tails if tail.offset]


def save(state: ReadingState, price_table: PriceTable) -> None:
    """Store a checkpoint. Errors are ignored, because the transcript can always be read again."""
    path = state.session.path
    name = _name(path, "-with-subagents" if state.has_subagents else "")
    with contextlib.suppress(Exception), checkpoint_files.writing(name, path, _key(path, price_table)) as file:
        pickling.dump(_Checkpoint(state), file)


def keep_from_before_reset(path: Path) -> None:
    """Set the present checkpoint aside, before one from after a reset replaces it."""
    folder = checkpoint_files.folder()
    with contextlib.suppress(OSError):
        files.replace(folder / _name(path, ""), folder / _name(path, "-before-reset"))


def load(path: Path, price_table: PriceTable, variant: Variant = "") -> ReadingState | None:
    name = _name(path, variant)
    if not os.path.exists(checkpoint_files.folder() / name):
        return None
    with contextlib.suppress(Exception), checkpoint_files.reading(name, path, _key(path, price_table)) as file:
        stored = pickling.load(file)
        if isinstance(stored, _Checkpoint) and all(mark.still_holds() for mark in stored.marks):
            return stored.state
    checkpoint_files.delete(name)
    return None


def _name(path: Path, variant: Variant) -> str:
    return f"{zlib.crc32(os.fsencode(path.absolute())):08x}{variant}"


def _key(path: Path, price_table: PriceTable) -> bytes:
    """The values that must match for a checkpoint to be used: the path as spelled, the code and the prices."""
    return ascii([str(path), checkpoint_version.CODE, checkpoint_version.of_prices(price_table)]).encode()
