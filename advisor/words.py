"""Figures and foreign text as they are shown to people."""

import math
import re
import time

API_EQUIVALENT = "Dollars are at API prices; on a subscription they are API-equivalent."

# Control characters, direction overrides and lone surrogates, and the sequence that an escape begins.
# A pattern that opens with one class of characters is searched for several times faster.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]"
    r"(?:(?<=\x1b)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)))?"
)


def clean(text: str) -> str:
    """Text that a terminal will only display. Keeps newlines and tabs."""
    return text if text.isprintable() else _UNSAFE.sub("", text)


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def clip_middle(text: str, width: int) -> str:
    """Keep both ends: requests and replies put what matters first and last."""
    if len(text) <= width:
        return text
    head = width * 2 // 3
    return f"{text[:head].rstrip()} […] {text[head - width + 5 :].lstrip()}"


def one_line(text: str, width: int = 200) -> str:
    return clip(" ".join(clean(text[: width * 4]).split()), width)


def usd(amount: float | None) -> str:
    if amount is None:
        return "$?"
    if amount < 0:
        return "-" + usd(-amount)
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def dollars(amount: float | None) -> float | None:
    """For JSON."""
    return None if amount is None else round(amount, 6)


def tokens(count: float | None) -> str:
    if count is None:
        return "?"
    if count < 1_000:
        return str(round(count))
    if count < 9_950:
        return f"{count / 1_000:.1f}k"
    if count < 999_500:
        return f"{count / 1_000:.0f}k"
    return f"{count / 1e6:,.1f}M".replace(".0M", "M")


def countdown(seconds: float) -> str:
    minutes, rest = divmod(max(0, math.ceil(seconds)), 60)
    return f"{minutes}:{rest:02}"


def span(seconds: float) -> str:
    """A short duration, rounded down, for places where width is scarce."""
    for unit, size, at_least in (("d", 86_400, 2), ("h", 3_600, 2), ("min", 60, 1)):
        if seconds >= size * at_least:
            return f"{int(seconds // size)} {unit}"
    return f"{max(0, int(seconds))} s"


def clock(moment: float) -> str:
    return time.strftime("%H:%M", time.localtime(moment))


def iso(moment: float | None) -> str | None:
    return None if moment is None else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def tier(ttl: int | None) -> str:
    return {300: "5m", 3600: "1h"}.get(ttl or 0, "?")


def lifetime(ttl: int | None) -> str:
    return {300: "5 minutes", 3600: "an hour"}.get(ttl or 0, "an unknown time")


def sentence(phrase: str | None) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}." if phrase else ""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest} more" if rest > 0 else "")


def file_name(path: str) -> str:
    """The last part of a path written on any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def relative(path: str, folder: str) -> str:
    """Windows spells one folder with either slash, and its drive in either case."""
    start, wanted = path[: len(folder) + 1], folder + "/"
    if folder[1:2] == ":":
        start, wanted = (each.replace("\\", "/").lower() for each in (start, wanted))
    return path[len(folder) + 1 :] if folder and start in (wanted, folder + "\\") else path


def first_line(text: str, width: int = 200) -> str:
    return clip(text.strip().partition("\n")[0].strip(), width)


def shell_word(text: str) -> str:
    """Only characters that mean nothing to any shell."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", text)
