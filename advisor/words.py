"""Formats numbers, times and untrusted text for people to read."""

import math
import re
import time

API_EQUIVALENT = "Dollars are at API prices; on a subscription they are API-equivalent."

# This pattern matches control characters, direction overrides, lone surrogates and terminal escape sequences.
# The pattern opens with a single character class, because that makes the search several times faster.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]"
    r"(?:(?<=\x1b)(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)))?"
)


def clean(text: str) -> str:
    """Removes whatever a terminal would act on rather than display. Newlines and tabs are kept."""
    if text.isprintable():
        return text
    return _UNSAFE.sub("", text)


def clip(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    return text[: width - 1].rstrip() + "…"


def clip_middle(text: str, width: int) -> str:
    """Shortens text by cutting out its middle, because prompts and replies put what matters first and last."""
    if len(text) <= width:
        return text
    head = width * 2 // 3
    return f"{text[:head].rstrip()} […] {text[head - width + 5 :].lstrip()}"


def one_line(text: str, width: int = 200) -> str:
    return clip(" ".join(clean(text[: width * 4]).split()), width)


def problem(text: str, width: int = 500) -> str:
    """An error's message as one line. Its reason often follows a path, so paths give way first and the end stays."""
    line = " ".join(clean(text).split())
    if len(line) > width:
        line = " ".join(_shorten_word(word, max(width // 4, 20)) for word in line.split())
    if len(line) > width:
        start = width // 3
        line = f"{line[:start]}…{line[start - width + 1 :]}"
    return line


def _shorten_word(word: str, width: int) -> str:
    """Cuts out the middle. A path's end is kept the most, since it names the file."""
    if len(word) <= width:
        return word
    start = width // 4
    return f"{word[:start]}…{word[start - width + 1 :]}"


def usd(amount: float | None) -> str:
    if amount is None:
        return "$?"
    if amount < 0:
        return "-" + usd(-amount)
    if 0 < amount < 0.005:
        return "<$0.01"
    return f"${amount:,.2f}"


def dollars(amount: float | None) -> float | None:
    """Rounds an amount of dollars for JSON output."""
    if amount is None:
        return None
    return round(amount, 6)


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
    if seconds >= 2 * 86_400:
        return f"{int(seconds // 86_400)} d"
    if seconds >= 2 * 3_600:
        return f"{int(seconds // 3_600)} h"
    if seconds >= 60:
        return f"{int(seconds // 60)} min"
    return f"{max(0, int(seconds))} s"


def clock(moment: float) -> str:
    return time.strftime("%H:%M", time.localtime(moment))


def iso(moment: float | None) -> str | None:
    if moment is None:
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(moment))


def tier(ttl: int | None) -> str:
    return {300: "5m", 3600: "1h"}.get(ttl or 0, "?")


def lifetime(ttl: int | None) -> str:
    return {300: "5 minutes", 3600: "an hour"}.get(ttl or 0, "an unknown time")


def sentence(phrase: str | None) -> str:
    if not phrase:
        return ""
    return f"{phrase[0].upper()}{phrase[1:]}."


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    return f"{number:,} {noun}s"


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and how many more there are."""
    rest = len(names) - most
    listed = ", ".join(names[:most])
    if rest > 0:
        return f"{listed} and {rest} more"
    return listed


def file_name(path: str) -> str:
    """The last part of a path written on any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def relative(path: str, folder: str) -> str:
    """The part of `path` below `folder`, or the whole path if it lies elsewhere."""
    if not folder:
        return path
    start = path[: len(folder) + 1]
    wanted = folder + "/"
    if folder[1:2] == ":":  # Windows spells one folder with either kind of slash, and in either case.
        start = start.replace("\\", "/").lower()
        wanted = wanted.replace("\\", "/").lower()
    if start in (wanted, folder + "\\"):
        return path[len(folder) + 1 :]
    return path


def first_line(text: str, width: int = 200) -> str:
    return clip(text.strip().partition("\n")[0].strip(), width)


def shell_word(text: str) -> str:
    """Replaces every character that could mean something to a shell with an underscore."""
    return re.sub(r"[^A-Za-z0-9_.-]", "_", text)
