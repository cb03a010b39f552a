"""Keeps what was worked out about past sessions on disk, for the next look back.

Every file begins with a hash of all its inputs, and is used only while those inputs are unchanged.
"""

import contextlib
import hashlib
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec

from advisor.session.checkpoints import checkpoint_version
from advisor.store import files, records

_CHECKSUM_BYTES = 4
# The replay decides by the product's own rules, so their code is an input too.
_CODE = checkpoint_version.of_code("history", "keep_warm", "moves")

_Cached = TypeVar("_Cached")


def key(*inputs: object, data: bytes = b"") -> bytes:
    """A hash of the inputs, which must show all that matters of them in their `repr`, and of our own code."""
    return hashlib.sha256(ascii([checkpoint_version.CODE, _CODE, *inputs]).encode() + data).digest()


def load(name: str, key: bytes, kind: type[_Cached]) -> _Cached | None:
    with contextlib.suppress(OSError, ValueError):
        data = memoryview(_file(name).read_bytes())
        start = len(key) + _CHECKSUM_BYTES
        if data[:start] == key + _checksum(data[start:]):
            return msgspec.msgpack.decode(data[start:], type=kind)
    return None


def save(name: str, key: bytes, packed: bytes) -> None:
    """Takes a value in MessagePack. It does not wait for the disk, because a damaged file fails its checksum."""
    with contextlib.suppress(OSError):  # Everything still works when the cache cannot be written.
        files.write(_file(name), key + _checksum(packed) + packed, durable=False)


def _file(name: str) -> Path:
    return records.REPORTS.file(hashlib.sha256(ascii(name).encode()).hexdigest()[:32])


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
