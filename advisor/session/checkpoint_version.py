"""Fingerprints of the code and the prices, so that stored results are discarded when either changes."""

import os
import sys
import zlib

import msgspec

import advisor
from advisor.baseline.price_table import PriceTable


def of_code(*packages: str) -> str:
    """Fingerprint the packages by their files' sizes and times, since an edited clone keeps its version number."""
    stamps = []
    for package in packages:
        folder = os.path.join(os.path.dirname(advisor.__file__), package)
        for name in os.listdir(folder):
            if name.endswith((".py", ".json")):
                status = os.stat(os.path.join(folder, name))
                stamps.append((folder, name, status.st_size, status.st_mtime_ns))
    files = zlib.crc32(ascii(sorted(stamps)).encode())
    return f"{files:08x} {sys.hexversion:x} {msgspec.__version__}"


def of_prices(price_table: PriceTable) -> str:
    # The price table's cache of tariffs is left out, because the other fields determine the tariffs.
    return ascii({name: value for name, value in vars(price_table).items() if name != "_tariffs"})


# The code is fingerprinted at import, so that an app left open through an upgrade keeps the old fingerprint.
CODE = of_code("", "baseline", "client", "session", "transcript")
