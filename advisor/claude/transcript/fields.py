"""Converts a row's loosely typed fields to safe text, numbers and times."""

from datetime import UTC, datetime
from functools import lru_cache

from advisor.secrets import mask
from advisor.words import clean, clip_middle

_YEAR_2000 = 946_684_800
_YEAR_2200 = 7_258_118_400


def quoted(value: object, width: int) -> str:
    """Make someone's text safe to show. Secrets are masked before clipping, so that no half of a secret is left."""
    if not isinstance(value, str):
        return ""
    return clip_middle(mask(clean(value)).strip(), width)


def caption(value: object, width: int = 500) -> str:
    """Make a title, a task or a description safe to show on one line."""
    return " ".join(quoted(value, width).split())


def name(value: object, width: int = 500) -> str:
    """Make an identifier or a path safe to show on one line. Secrets are not masked."""
    if not isinstance(value, str):
        return ""
    return clean(value[:width]).replace("\n", " ").replace("\t", " ")


@lru_cache(maxsize=256)
def recurring(value: str) -> str:
    """Clean a name that many rows repeat, using a cache to save time and memory."""
    return name(value)


def dig(value: object, *keys: str) -> object:
    """Follow keys into nested dictionaries, and return None if any key is missing."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def number(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < 1e10 else None


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def moment(stamp: str | None) -> float | None:
    if not stamp:
        return None
    try:
        parsed = datetime.fromisoformat(stamp.upper())
    except ValueError:
        return None
    if parsed.tzinfo is None:
        parsed = parsed.replace(tzinfo=UTC)
    seconds = parsed.timestamp()
    if not _YEAR_2000 < seconds < _YEAR_2200:
        return None
    return seconds
