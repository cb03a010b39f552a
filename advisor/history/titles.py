"""Reads a session's title from the few rows that can give it, so that the report need store none of the user's text."""

import contextlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from advisor.claude.transcript.parse import parse
from advisor.claude.transcript.rows import CorruptRow
from advisor.claude.transcript.tail import MAX_LINE_BYTES
from advisor.pricing.price_table import PriceTable
from advisor.session.session import Session


def read(path: Path, offsets: Sequence[int]) -> str | None:
    """`offsets` come from `Reader.title_offsets`. The title is None if those rows can no longer be read."""
    session = Session(path, _any_prices())
    with contextlib.suppress(OSError), path.open("rb") as file:
        for offset in offsets:
            file.seek(offset)
            with contextlib.suppress(CorruptRow):
                session.apply(parse(file.readline(MAX_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")))
    return session.title


@cache
def _any_prices() -> PriceTable:
    return PriceTable()
