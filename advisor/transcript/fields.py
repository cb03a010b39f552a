"""Loosely typed fields as the values we want."""

from datetime import UTC, datetime
from functools import lru_cache

from advisor.words import clean

_EARLIEST, _LATEST = 946_684_800, 7_258_118_400  # years 2000 and 2200


def text(value: object, width: int = 500) -> str:
    return clean(value[:width]) if isinstance(value, str) else ""


def name(value: object, width: int = 500) -> str:
    """Text that must stay on one line: a path, a title, a model."""
    return text(value, width).replace("\n", " ").replace("\t", " ")


@lru_cache(maxsize=256)
def recurring(value: str) -> str:
    """A name that row after row repeats: cleaned once, and stored once."""
    return name(value)


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def moment(stamp: str | None) -> float | None:
    if not stamp:
        return None
    try:
        parsed = datetime.fromisoformat(stamp.upper())
    except ValueError:
        return None
    seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    return seconds if _EARLIEST < seconds < _LATEST else None
