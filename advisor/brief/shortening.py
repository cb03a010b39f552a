"""Ways to shorten one message. Each leaves a mark that says how much was cut. Sizes are in UTF-8 bytes."""

import re

_LEAST_LOG_LINES = 8
_LOG_LINES_KEPT = 2  # A shortened log keeps this many lines at each end.
# Where a cut may fall, best first: after a paragraph, a line, a sentence or a word.
_BREAKS = (r"\n[ \t]*\n", r"\n", r"(?<=[.!?])\s|(?<=[。！？])", r"\s")


def cut_mark(what: str) -> str:
    return f"[… {what} cut …]"


MARK_SIZE = len(cut_mark("999 messages").encode()) + 2


def without_middle(text: str, limit: int, end_matters_most: bool) -> str:
    """At most `limit` bytes of the text's two ends, in whole paragraphs where it has any."""
    data = text.encode()
    longest_mark = f"\n{cut_mark(f'{len(text):,} characters')}\n"
    room = max(0, limit - len(longest_mark.encode()))
    head_room = room // 3 if end_matters_most else room * 3 // 5
    head = _up_to_last_break(data[:head_room].decode(errors="ignore"))
    tail_room = room - len(head.encode())
    tail = _from_first_break(data[len(data) - tail_room :].decode(errors="ignore"))
    mark = cut_mark(f"{len(text) - len(head) - len(tail):,} characters")
    return f"{head}\n{mark}\n{tail}".strip("\n")


def _up_to_last_break(head: str) -> str:
    """Trims the text back to its last natural break, unless that would leave less than a quarter of the text."""
    for pattern in _BREAKS:
        ends = [found.start() for found in re.finditer(pattern, head)]
        if ends and ends[-1] >= len(head) // 4:
            return head[: ends[-1]]
    return head


def _from_first_break(tail: str) -> str:
    for pattern in _BREAKS:
        found = re.search(pattern, tail)
        if found and len(tail) - found.end() >= len(tail) // 4:
            return tail[found.end() :]
    return tail


def without_logs(text: str, enough: int) -> str:
    """Cuts the middle out of each pasted log in the text, until `enough` bytes are gone."""
    lines = text.split("\n")
    kept: list[str] = []
    position = 0
    for log in _logs_among(lines):
        if enough <= 0:
            break
        first_cut = log.start + _LOG_LINES_KEPT
        end = first_cut
        enough += MARK_SIZE + len("pasted")
        while enough > 0 and end < log.stop - _LOG_LINES_KEPT:
            enough -= len(lines[end].encode()) + 1
            end += 1
        kept += lines[position:first_cut]
        kept.append(cut_mark(f"{end - first_cut} pasted lines"))
        position = end
    return "\n".join(kept + lines[position:])


def _logs_among(lines: list[str]) -> list[range]:
    logs = []
    start = 0
    in_fence = False
    for index, line in enumerate(lines):
        if line.lstrip().startswith("```"):
            in_fence = not in_fence
        elif in_fence or _is_log_line(line, lines[index - 1]) or (index > start and not line.strip()):
            continue
        logs.append(range(start, index))
        start = index + 1
    logs.append(range(start, len(lines)))
    return [log for log in logs if len(log) >= _LEAST_LOG_LINES]


def _is_log_line(line: str, previous: str) -> bool:
    body = line.strip()
    is_list_item = re.match(r"(?:[-*•]|\d{1,2}[.)]) ", body)
    if not body or is_list_item:
        return False
    letters = sum(map(str.isalpha, body)) + body.count(" ")
    return letters < 0.85 * len(body) or line.startswith(("  ", "\t")) or line == previous
