"""Fits a conversation into a number of bytes, cutting first what matters least. It works in any language."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from advisor import words
from advisor.brief import shortening
from advisor.session.work.turn import BY_THE_USER, Speech, Utterance

HEADINGS: dict[Speech, str] = {
    "prompt": "User",
    "message": "User, while Claude was working",
    "shell": "User ran in the shell",
    "command": "User",
    "answer": "User answered Claude's questions",
    "approval": "User approved a tool call, saying",
    "refusal": "User refused a tool call, saying",
    "plan": "Plan that the user approved",
    "reply": "Claude",
    "note": "Claude, while working",
    "action": "Claude ran",
    "summary": "Summary of everything before this point",
    "brief": "Brief that this conversation began with",
    "interruption": "The user interrupted Claude here",
    "gap": "Messages are cut here",
    "digest": "A model's digest of Claude's older replies",
}
_FRAME_SIZE = len("===  ===\n\n\n")

# A message's age is the number of prompts after it.
_RECENT_AGE = 3  # Replies younger than this age are cut only after the older replies.
_OLD_AGE = 10  # The user's messages younger than this age are cut after almost everything else.

# The next four sizes are in bytes.
_BARE_ANSWER = 30  # A prompt this short, such as "yes", means nothing without the reply before it.
_SHORT_PROMPT = 200  # A prompt this short needs the reply before it, if that reply asked a question.
_PASTE = 2_000  # A user's message longer than this is taken to be mostly pasted text.
_LEAST_KEPT = 80  # A clipped message keeps at least this much, including the mark that shows the cut.

_LIST_ITEM = r"(?m)^[\s>#*|_-]{0,8}(?:[^\W\d]{1,10} ?)?(\d{1,2}|[A-Z])[.):|—．、 ]"
_ITEM_REFERENCE = r"(?<![\d.#/-])\d{1,2}(?![\d/])|\b[A-H]\b"


class _Block:
    """One message of the conversation, with the text that is left after the cuts so far."""

    def __init__(self, message: Utterance, index: int, age: int) -> None:
        self.kind = message.kind
        self.index = index
        self.age = age
        self.source = message.text  # Every clipping starts from the source, so one mark counts all that is cut.
        self.text = self.source
        self.is_dropped = False
        self.is_proposal = False  # A proposal is a reply that the user then answered in a few words.
        self.is_referred_to = False  # This is true if a later prompt names items from a list in this message.

    @property
    def length(self) -> int:
        return len(self.text.encode())

    @property
    def size(self) -> int:
        if self.is_dropped:
            return 0
        return _FRAME_SIZE + len(HEADINGS[self.kind]) + self.length


class _Step(NamedTuple):
    """Blocks to cut, oldest first, and the fewest bytes to leave of each."""

    blocks: list[_Block]
    floor: int


_DROP = 0  # A step with this floor may drop a message altogether.
_ONLY_LOGS = -1  # A step with this floor takes out pasted logs and nothing else.


def size_of(messages: Sequence[Utterance]) -> int:
    return sum([_FRAME_SIZE + len(HEADINGS[message.kind]) + message.size for message in messages])


def fit(messages: Sequence[Utterance], room: int) -> str:
    blocks = _blocks_of(messages)
    excess = sum(block.size for block in blocks) - room
    if excess <= 0:
        return _rendered(blocks)
    _mark_proposals(blocks)
    _mark_lists_referred_to(blocks)
    for step in _steps(blocks, room):
        for block in step.blocks:
            excess -= _cut(blocks, block, step.floor, excess)
            if excess <= 0:
                return _rendered(blocks)
    return ""


def _blocks_of(messages: Sequence[Utterance]) -> list[_Block]:
    blocks = []
    age = sum(message.kind == "prompt" for message in messages)
    for index, message in enumerate(messages):
        if message.kind == "prompt":
            age -= 1
        blocks.append(_Block(message, index, age))
    return blocks


def _steps(blocks: list[_Block], room: int) -> list[_Step]:
    """The cuts to make until the conversation fits, with the least harmful first."""

    def of_kind(*kinds: str) -> list[_Block]:
        return [block for block in blocks if block.kind in kinds]

    def older(group: list[_Block], age: int) -> list[_Block]:
        return [block for block in group if block.age >= age]

    def younger(group: list[_Block], age: int) -> list[_Block]:
        return [block for block in group if block.age < age]

    # Claude's last message and its last full reply, which are often the same, are cut last of all.
    last = list(dict.fromkeys(of_kind("reply", "note")[-1:] + of_kind("reply")[-1:]))
    replies = [block for block in of_kind("reply", "note") if block not in last]
    needed = [block for block in replies if block.is_proposal or block.is_referred_to]
    old_lists = [block for block in older(needed, _OLD_AGE) if block.is_referred_to]
    old_proposals = [block for block in older(needed, _OLD_AGE) if not block.is_referred_to]
    others = [block for block in replies if not (block.is_proposal or block.is_referred_to)]
    old = older(others, _RECENT_AGE)
    recent = younger(others, _RECENT_AGE)
    actions = of_kind("action")

    said = of_kind(*BY_THE_USER)
    said_before = older(said, _OLD_AGE)
    said_lately = younger(said, _OLD_AGE)
    old_pastes = [block for block in said_before if block.length > _PASTE]
    late_pastes = [block for block in said_lately[:-1] if block.length > _PASTE]

    plans = of_kind("plan")
    summaries = of_kind("summary", "brief", "digest")
    summary_share = room // max(1, len(summaries))
    return [
        _Step(said_before, _ONLY_LOGS),
        _Step([block for block in old if block.kind == "note"], _DROP),
        _Step(plans[:-1], 1_000),
        _Step(old, 1_200),
        _Step([block for block in recent if block.kind == "note" and block.age > 0], _DROP),
        _Step(old, 400),
        _Step(older(actions, _RECENT_AGE), 600),
        _Step(summaries, summary_share // 2),
        _Step(old, _DROP),
        _Step(old_pastes, 1_200),
        _Step(old_proposals, 400),
        _Step(old_proposals, _DROP),
        _Step(old_lists, 1_200),
        _Step(older(actions, _OLD_AGE), _DROP),
        _Step(recent, 1_500),
        _Step(actions, 1_500),
        _Step(summaries, summary_share // 4),
        _Step(plans[-1:], room // 4),
        _Step(old_lists + plans[:-1], _DROP),
        _Step(recent, 400),
        _Step(said_before, 1_200),
        _Step(older(actions, _RECENT_AGE), _DROP),
        _Step([block for block in needed[:-1] if not block.is_proposal], 1_200),
        _Step(summaries + plans[-1:], room // 12),
        _Step(recent, _DROP),
        # Pastes go before the proposals that the user has lately answered.
        _Step(said_lately[:-1], _ONLY_LOGS),
        _Step(late_pastes, 1_200),
        _Step(said_lately[-1:], _ONLY_LOGS),
        _Step(said_lately[-1:], max(_PASTE, room // 3)),
        _Step(needed[:-1], 1_200),
        _Step(actions, 400),
        _Step(needed[:-1], _DROP),
        _Step(said_before, 300),
        _Step(said_lately[:-1], room // 10),
        _Step(of_kind("interruption", "gap") + actions + said_before[1:], _DROP),
        _Step(said_lately[-1:] + needed[-1:] + last, room // 3),
        _Step(said_lately[:-1], 200),
        _Step(summaries + plans + said_lately[:-1] + needed, _DROP),
        _Step(said_before[:1] + said_lately[-1:] + last, 100),
        _Step(last[1:] + said_before[:1] + last + said_lately, _DROP),
    ]


def _cut(blocks: list[_Block], block: _Block, floor: int, excess: int) -> int:
    """Cuts about `excess` bytes from one block, down to `floor` at most, and returns the number of bytes freed."""
    if block.is_dropped:
        return 0
    size_before = block.size
    wanted_length = block.length - excess
    if floor == _ONLY_LOGS:
        _remove_logs(block, excess)
    elif floor != _DROP or wanted_length > _SHORT_PROMPT:
        _clip(block, max(floor, wanted_length, _LEAST_KEPT))
    else:
        block.is_dropped = True
        # A run of dropped blocks shares one mark, so dropping a block adds a mark, joins one, or merges two.
        neighbours = blocks[max(0, block.index - 1) : block.index + 2]
        marks_beside = sum(each.is_dropped for each in neighbours if each is not block)
        return size_before - shortening.MARK_SIZE * (1 - marks_beside)
    return size_before - block.size


def _remove_logs(block: _Block, excess: int) -> None:
    shorter = shortening.without_logs(block.source, excess)
    if len(shorter.encode()) < block.length:
        block.source = shorter
        block.text = shorter


def _clip(block: _Block, limit: int) -> None:
    if limit < block.length:
        end_matters_most = block.is_proposal or block.kind in ("summary", "action")
        block.text = shortening.without_middle(block.source, limit, end_matters_most)


def _mark_proposals(blocks: list[_Block]) -> None:
    reply = None
    for block in blocks:
        if block.kind in ("reply", "note"):
            reply = block
        elif reply and block.kind in ("prompt", "message"):
            asks = "?" in reply.text[-400:] or "？" in reply.text[-400:]
            longest_answer = _SHORT_PROMPT if asks or block.age == 0 else _BARE_ANSWER
            reply.is_proposal = block.length <= longest_answer
            reply = None


def _mark_lists_referred_to(blocks: list[_Block]) -> None:
    """Marks each reply whose numbered or lettered list a later prompt refers to, as in "do 2 and 3"."""
    lists: dict[_Block, set[str]] = {}
    for block in blocks:
        if block.kind in ("reply", "note"):
            items = set(re.findall(_LIST_ITEM, block.text))
            if len(items) > 1:
                lists[block] = items
        elif lists and block.kind in ("prompt", "message"):
            named = set(re.findall(_ITEM_REFERENCE, block.text[: 4 * _SHORT_PROMPT]))
            meant = _list_meant(lists, named)
            if named & lists[meant]:
                meant.is_referred_to = True


def _list_meant(lists: dict[_Block, set[str]], named: set[str]) -> _Block:
    """The latest reply whose list has all the named items, or else the latest reply with a list."""
    for block in reversed(lists):
        if named <= lists[block]:
            return block
    return list(lists)[-1]


def _rendered(blocks: list[_Block]) -> str:
    parts = []
    for is_dropped, run in groupby(blocks, key=lambda block: block.is_dropped):
        if is_dropped:
            parts.append(shortening.cut_mark(words.count(len(list(run)), "message")))
        else:
            parts += [f"=== {HEADINGS[block.kind]} ===\n{block.text}" for block in run]
    return "".join(f"{part}\n\n" for part in parts)
