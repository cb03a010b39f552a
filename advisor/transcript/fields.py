"""Loosely typed fields as the values we want."""

from datetime import UTC, datetime
from functools import lru_cache

from advisor.secrets import mask
from advisor.words import clean, clip_middle

_EARLIEST, _LATEST = 946_684_800, 7_258_118_400  # years 2000 and 2200


def quoted(value: object, width: int) -> str:
    """What someone wrote, safe to show. Secrets are masked here, once, and before any clipping."""
    return clip_middle(mask(clean(value)).strip(), width) if isinstance(value, str) else ""


def caption(value: object, width: int = 500) -> str:
    """What someone wrote, on one line: a title, a task, a description."""
    return " ".join(quoted(value, width).split())


def name(value: object, width: int = 500) -> str:
    """An identifier or a path."""
    return clean(value[:width]).replace("\n", " ").replace("\t", " ") if isinstance(value, str) else ""


@lru_cache(maxsize=256)
def recurring(value: str) -> str:
    """A name that row after row repeats: cleaned once, and stored once."""
    return name(value)


def dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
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
    seconds = (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
    return seconds if _EARLIEST < seconds < _LATEST else None
