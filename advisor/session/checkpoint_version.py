"""Values that differ whenever the code or the prices do, for the keys of stored results."""

import os
import sys
import zlib

import msgspec

import advisor
from advisor.baseline.price_table import PriceTable


def of_code(*packages: str) -> str:
    """It goes by the files themselves, because an edited clone keeps its version number."""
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
    # The table keeps the tariffs that it has worked out, and those follow from the rest.
    return ascii({name: value for name, value in vars(price_table).items() if name != "_tariffs"})


# Taken at import, so that an app that stays open through an upgrade does not store its results as the new code's.
CODE = of_code("", "baseline", "client", "session", "transcript")
