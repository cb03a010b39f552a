"""Fingerprints of the code and the prices, so that stored results are discarded when either changes."""

import os
import sys
import zlib

import msgspec

import advisor
from advisor.pricing.price_table import PriceTable


def of_code(*packages: str) -> str:
    """Fingerprint the packages by their files' sizes and times, since an edited clone keeps its version number."""
    stamps = []
    for package in packages:
        folder = os.path.join(os.path.dirname(advisor.__file__), package)
        # The name "" stands for the top folder's own files.
        stamps += _stamps(folder, with_subfolders=bool(package))
    files = zlib.crc32(ascii(sorted(stamps)).encode())
    return f"{files:08x} {sys.hexversion:x} {msgspec.__version__}"


def _stamps(folder: str, with_subfolders: bool) -> list[tuple[str, int, int]]:
    stamps = []
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        if name.endswith((".py", ".json")):
            status = os.stat(path)
            stamps.append((path, status.st_size, status.st_mtime_ns))
        elif with_subfolders and name != "__pycache__" and os.path.isdir(path):
            stamps += _stamps(path, with_subfolders)
    return stamps


def of_prices(price_table: PriceTable) -> str:
    # The price table's cache of tariffs is left out, because the other fields determine the tariffs.
    return ascii({name: value for name, value in vars(price_table).items() if name != "_tariffs"})


# The code is fingerprinted at import, so that an app left open through an upgrade keeps the old fingerprint.
CODE = of_code("", "claude", "pricing", "session", "trim")
