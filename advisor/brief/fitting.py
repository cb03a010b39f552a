"""Fits a conversation into a number of bytes, giving up first what matters least. It goes by shape, not by language."""

import re
from collections.abc import Iterator, Sequence

from advisor.session.turn import BY_THE_USER, Message, Speech

_HEADINGS: dict[Speech, str] = {
    "prompt": "User",
    "message": "User, while Claude was working",
    "shell": "User ran in the shell",
    "command": "User",
    "answer": "User answered Claude's questions",
    "refusal": "User refused a tool call, saying",
    "plan": "Plan that the user approved",
    "reply": "Claude",
    "note": "Claude, while working",
    "summary": "Summary of everything before this point",
    "brief": "Brief that this conversation began with",
    "interruption": "The user interrupted Claude here",
    "digest": "A model's digest of Claude's older replies",
}
_FRAME = len("===  ===\n\n\n")
_GAP = "[… {} cut …]"
_GAP_SIZE = len(_GAP.format("999 messages").encode()) + 2
_WHOLE_PROMPTS, _RECENT_PROMPTS = 10, 3
_SHORT_PROMPT = 200  # bytes; it leans on the reply before it
_LEAST_KEPT = 80  # bytes, with the mark of the cut
_LOG_LINES, _LOG_KEPT = 8, 2
_LIST_ITEM = r"(?m)^[\s>#*|_-]{0,8}(?:[^\W\d]{1,10} ?)?(\d{1,2}|[A-Z])[.):|—．、 ]"
_REFERENCE = r"(?<![\d.#/-])\d{1,2}(?![\d/])|\b[A-H]\b"


class _Entry:
    def __init__(self, message: Message, prompts_after: int) -> None:
        self.kind = message.kind
        self.prompts_after = prompts_after
        self.text = message.text
        self.length = len(self.text.encode())
        self.limit: int | None = None  # 0 drops it
        self.is_pointed_at = False

    @property
    def size(self) -> int:
        if self.limit == 0:
            return 0
        return _FRAME + len(_HEADINGS[self.kind]) + (self.length if self.limit is None else self.limit)

    def render(self) -> str:
        text = self.text if self.limit is None else _clipped(self.text, self.limit, self.kind == "summary")
        return f"=== {_HEADINGS[self.kind]} ===\n{text}\n\n"


def size_of(messages: Sequence[Message]) -> int:
    return sum([_FRAME + len(_HEADINGS[message.kind]) + message.size for message in messages])


def fit(messages: Sequence[Message], room: int) -> str:
    entries, prompts = [], sum(message.kind == "prompt" for message in messages)
    for message in messages:
        if message.kind == "prompt":
            prompts -= 1
        entries.append(_Entry(message, prompts))
    excess = size_of(messages) - room
    if excess > 0:
        _mark_what_is_pointed_at(entries)
        position = {entry: index for index, entry in enumerate(entries)}
        for entry, floor in _cuts(entries, room):
            excess -= _cut(entries, position[entry], floor, excess)
            if excess <= 0:
                break
    return _rendered(entries) if excess <= 0 else ""


def _cuts(entries: list[_Entry], room: int) -> Iterator[tuple[_Entry, int | None]]:
    """Each entry with the least that may be left of it; None takes out only its pasted logs. Oldest first in a step."""
    replies = [each for each in entries if each.kind in ("reply", "note")]
    final = [each for each in replies if each.kind == "reply"][-1:]
    last = list(dict.fromkeys([*replies[-1:], *final]))
    replies = [each for each in replies if each not in last]
    pointed = [each for each in replies if each.is_pointed_at]
    recent = [each for each in replies if each.prompts_after < _RECENT_PROMPTS and each not in pointed]
    old = [each for each in replies if each.prompts_after >= _RECENT_PROMPTS and each not in pointed]
    said = [each for each in entries if each.kind in BY_THE_USER]
    said_before = [each for each in said if each.prompts_after >= _WHOLE_PROMPTS]
    said_lately = [each for each in said if each.prompts_after < _WHOLE_PROMPTS]
    plans = [each for each in entries if each.kind == "plan"]
    earlier = [each for each in entries if each.kind in ("summary", "brief", "digest")]
    marks = [each for each in entries if each.kind == "interruption"]
    old_pointed = [each for each in pointed if each.prompts_after >= _WHOLE_PROMPTS]
    share = room // max(1, len(earlier))
    steps: list[tuple[list[_Entry], int | None]] = [
        (said_before, None),
        ([each for each in old if each.kind == "note"], 0),
        (plans[:-1], 1_000),
        (old, 1_200),
        ([each for each in recent if each.kind == "note" and each.prompts_after], 0),
        (old, 400),
        (earlier, share // 2),
        (old, 0),
        (old_pointed, 1_200),
        (recent, 1_500),
        (earlier, share // 4),
        (plans[-1:], room // 4),
        ([*old_pointed, *plans[:-1]], 0),
        (recent, 400),
        (said_before, 1_200),
        (pointed[:-1], 1_200),
        ([*earlier, *plans[-1:]], room // 12),
        ([*recent, *pointed[:-1]], 0),
        (said_lately, None),
        (said_before, 300),
        (said_lately[:-1], room // 10),
        ([*marks, *said_before[1:]], 0),
        ([*said_lately[-1:], *pointed[-1:], *last], room // 3),
        (said_lately[:-1], 200),
        ([*earlier, *plans, *said_lately[:-1], *pointed], 0),
        ([*said_before[:1], *said_lately[-1:], *last], 100),
        ([*last[1:], *said_before[:1], *last, *said_lately], 0),
    ]
    return ((entry, floor) for group, floor in steps for entry in group)


def _cut(entries: list[_Entry], index: int, floor: int | None, excess: int) -> int:
    """Takes no more than is needed, and gives the bytes that it freed."""
    entry = entries[index]
    before = entry.size
    if entry.limit == 0:
        return 0
    if floor is None:
        if entry.limit is None and len((shorter := _without_logs(entry.text, excess)).encode()) < entry.length:
            entry.text, entry.length = shorter, len(shorter.encode())
        return before - entry.size
    length = entry.length if entry.limit is None else entry.limit
    if floor or length - excess > _SHORT_PROMPT:
        if (limit := max(floor, length - excess, _LEAST_KEPT)) < length:
            entry.limit = limit
        return before - entry.size
    entry.limit = 0
    gaps = sum(entries[at].limit == 0 for at in (index - 1, index + 1) if 0 <= at < len(entries))
    return before - _GAP_SIZE * (1 - gaps)


def _mark_what_is_pointed_at(entries: list[_Entry]) -> None:
    """A list whose numbers a later prompt names, and the reply that the latest prompt answers."""
    lists: list[tuple[_Entry, set[str]]] = []
    reply = None
    for entry in entries:
        if entry.kind in ("reply", "note"):
            reply = entry
            if len(numbers := set(re.findall(_LIST_ITEM, entry.text))) > 1:
                lists.append((entry, numbers))
        elif entry.kind in ("prompt", "message"):
            named = set(re.findall(_REFERENCE, entry.text[: 4 * _SHORT_PROMPT]))
            matching = (each for each, numbers in reversed(lists) if named and named <= numbers)
            partly = (each for each, numbers in lists[-1:] if named & numbers)
            if found := next(matching, None) or next(partly, None):
                found.is_pointed_at = True
            if reply and entry.length <= _SHORT_PROMPT and not entry.prompts_after:
                reply.is_pointed_at = True


def _without_logs(text: str, enough: int) -> str:
    """Long runs of lines that are not prose keep their two ends. It stops once `enough` bytes are gone."""
    kept: list[str] = []
    run: list[str] = []
    lines, wanted, in_fence = text.split("\n"), enough + _GAP_SIZE, False
    for index, line in enumerate([*lines, None]):
        if line is not None and line.lstrip().startswith("```"):
            in_fence = not in_fence
        elif line is not None and (in_fence or (run and not line.strip()) or _is_log_line(line, lines[index - 1])):
            run.append(line)
            continue
        gone = 0
        while len(run) >= _LOG_LINES and wanted > 0 and gone < len(run) - 2 * _LOG_KEPT:
            wanted -= len(run[_LOG_KEPT + gone].encode()) + 1
            gone += 1
        if gone:
            run[_LOG_KEPT : _LOG_KEPT + gone] = [_GAP.format(f"{gone} pasted lines")]
            wanted += _GAP_SIZE
        kept += run if line is None else [*run, line]
        run = []
    return "\n".join(kept)


def _is_log_line(line: str, previous: str) -> bool:
    body = line.strip()
    if not body or re.match(r"(?:[-*•]|\d{1,2}[.)]) ", body):
        return False
    letters = sum(map(str.isalpha, body)) + body.count(" ")
    return letters < 0.85 * len(body) or line.startswith(("  ", "\t")) or line == previous


def _clipped(text: str, limit: int, end_matters_most: bool) -> str:
    data = text.encode()
    kept = max(0, limit - len(_GAP.format(f"{len(text):,} characters").encode()) - 2)
    first = kept // 3 if end_matters_most else kept * 3 // 5
    head, tail = data[:first].decode(errors="ignore"), data[len(data) - kept + first :].decode(errors="ignore")
    return f"{head}\n{_GAP.format(f'{len(text) - len(head) - len(tail):,} characters')}\n{tail}"


def _rendered(entries: list[_Entry]) -> str:
    blocks, dropped = [], 0
    for entry in [*entries, None]:
        if entry and entry.limit == 0:
            dropped += 1
            continue
        if dropped:
            blocks.append(_GAP.format(f"{dropped} message{'s' if dropped > 1 else ''}") + "\n\n")
        blocks.append(entry.render() if entry else "")
        dropped = 0
    return "".join(blocks)
