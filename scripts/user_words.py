"""Checks that briefs hold everything that the user typed: python -m scripts.user_words FOLDER

It finds the user's words in the raw rows by its own rules, without the product's parser. It then looks for them in the
briefs written just before each compaction and at the end of each session. With no budget, each text must be whole.
With the default budget, a cut mark may stand in its place. The exit status is 1 if any text is missing.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from advisor import words
from advisor.brief.compose import DEFAULT_TOKENS, brief_of
from advisor.config import Setup
from advisor.secrets import mask
from advisor.session.session import Session
from scripts import corpus

RawRow = dict[str, Any]

_BUDGETS = {"No budget": 10**9, "Default budget": round(DEFAULT_TOKENS * 2.3)}  # bytes
_OUTCOMES = ("whole", "masked", "under a cut mark", "rewound", "missing")
_CUT_MARK = re.compile(r"\[… [^\]]* cut …\]|\[…\]|=== Messages are cut here ===")
_WRAPPER = re.compile(r"(?ms)^\s*<([a-z]+[-_][a-z_-]+)[^<>]*>.*?</\1>")
_PASTE_MARKER = re.compile(r"</?pasted_content[^<>]*>")
_FROM_A_MACHINE = re.compile(
    r"\s*<(?:task-notification|teammate-message|scheduled-task|bash-stdout)"
    r"|\[Request interrupted|Operation stopped by hook"
)
# The arguments of these commands are for the client, and a brief leaves them out.
_CLIENT_COMMAND = re.compile(r"/(?:model|effort|fast|theme|plugin|mcp|config|resume|copy|advise|compact|exit)\b")


class Said(NamedTuple):
    kind: str
    text: str
    prompt_row: str | None  # The row that opened its turn.


class Stretch:
    """The user's words since the latest compaction, and the tree of rows that shows which were rewound."""

    def __init__(self) -> None:
        self.said: list[Said] = []
        self._parents: dict[str, str | None] = {}
        self._tools: dict[str, str] = {}
        self._prompt_row: str | None = None
        self._latest_row: str | None = None
        self._queue: list[str] = []

    def read(self, row: RawRow) -> None:
        if row.get("isSidechain") or row.get("uuid") in self._parents:
            return
        if "uuid" in row:
            self._parents[row["uuid"]] = row.get("parentUuid")
            if row["type"] in ("user", "assistant"):
                self._latest_row = row["uuid"]
        for kind, text in self._texts_in(row):
            if kind == "prompt":
                self._prompt_row = row.get("uuid")
            if text.strip():
                self.said.append(Said(kind, text, self._prompt_row))

    def without_copies(self) -> list[Said]:
        """Newer clients record a message both in the queue and in a row of its own."""
        in_own_rows = {said.text for said in self.said if said.kind != "queued message"}
        return [said for said in self.said if said.kind != "queued message" or said.text not in in_own_rows]

    def live_rows(self) -> set[str | None]:
        live: set[str | None] = {None}
        row = self._latest_row
        while row is not None and row not in live:
            live.add(row)
            row = self._parents.get(row)
        return live

    def _texts_in(self, row: RawRow) -> Iterator[tuple[str, str]]:
        blocks = _blocks(row.get("message", {}).get("content"))
        attachment = row.get("attachment", {})
        if row.get("type") == "assistant":
            self._tools |= {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
        elif row.get("type") == "queue-operation":
            yield from self._delivered_from_queue(row)
        elif attachment.get("type") == "queued_command" and _is_human(attachment):
            for text in _typed(_blocks(attachment.get("prompt"))):
                yield "mid-turn message", text
        elif row.get("type") == "user" and _is_human(row):
            results = [block for block in blocks if block["type"] == "tool_result"]
            if results:
                yield from self._beside_result(row, results[0], blocks)
            else:
                yield from _in_prompt(blocks)

    def _delivered_from_queue(self, row: RawRow) -> Iterator[tuple[str, str]]:
        """Old clients record a mid-turn message only here."""
        if row["operation"] == "enqueue":
            self._queue.append(row.get("content") or "")
        elif row["operation"] == "popAll":
            self._queue.clear()
        elif self._queue:
            text = self._queue.pop(0)
            if row["operation"] == "remove":
                yield from (("queued message", each) for each in _typed(_blocks(text)))

    def _beside_result(self, row: RawRow, result: RawRow, blocks: list[RawRow]) -> Iterator[tuple[str, str]]:
        tool = self._tools.get(result["tool_use_id"])
        details = row.get("toolUseResult")
        if tool == "AskUserQuestion" and isinstance(details, dict):
            for question, answer in details.get("answers", {}).items():
                yield "answer", str(answer)
                yield "answer", details.get("annotations", {}).get(question, {}).get("notes", "")
        if result.get("is_error") and isinstance(result.get("content"), str):
            reason = result["content"].partition("the user said:\n")[2]
            yield "reason for refusing", reason.partition("\n\nNote: The user's next")[0]
        if tool != "ToolSearch":
            yield from (("note on approving", text) for text in _typed(blocks))


def _blocks(content: object) -> list[RawRow]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content if isinstance(content, list) else []


def _is_human(fields: RawRow) -> bool:
    if fields.get("isMeta") or fields.get("isCompactSummary") or fields.get("promptSource") == "system":
        return False
    origin = fields.get("origin") or {}
    return origin.get("kind") in (None, "human")


def _typed(blocks: list[RawRow]) -> Iterator[str]:
    for block in blocks:
        text = block.get("text", "")
        if not _FROM_A_MACHINE.match(text) and not _CLIENT_COMMAND.match(text):
            # Splitting also yields the name of each wrapper, at the odd places.
            yield from filter(str.strip, _WRAPPER.split(_PASTE_MARKER.sub("", text))[::2])


def _in_prompt(blocks: list[RawRow]) -> Iterator[tuple[str, str]]:
    whole = "\n".join(block.get("text", "") for block in blocks)
    if shell := re.match(r"(?s)<bash-input>(.*)</bash-input>", whole):
        yield "shell line", shell[1]
    elif command := re.search(r"(?s)<command-name>(.*?)</command-name>.*<command-args>(.*)</command-args>", whole):
        if not _CLIENT_COMMAND.match(command[1]):
            yield "command's arguments", command[2]
    else:
        yield from (("prompt", text) for text in _typed(blocks))


def _squeezed(text: str) -> str:
    return " ".join(words.clean(text).split())


def outcomes(stretch: Stretch, brief: str) -> Iterator[tuple[Said, str]]:
    """Texts are matched in order, latest first, so that one "yes" in the brief cannot stand for two."""
    brief = _squeezed(brief.rpartition("=== Facts from the transcript ===")[0])
    live = stretch.live_rows()
    end = len(brief)
    for said in reversed(stretch.without_copies()):
        if said.prompt_row not in live:
            yield said, "rewound"
            continue
        whole = _squeezed(said.text)
        masked = _squeezed(mask(words.clean(said.text)))
        start = _start_in_users_words(brief, masked, end)
        if start >= 0:
            yield said, "whole" if masked == whole else "masked"
            end = start
        elif _has_mark_in_place(brief, end):
            yield said, "under a cut mark"
        else:
            yield said, "missing"


def _start_in_users_words(brief: str, text: str, end: int) -> int:
    """Where the text last stands under one of the user's headings, and not where Claude quotes it."""
    start = brief.rfind(text, 0, end)
    while start >= 0:
        headings = re.findall(r"=== (User|Claude|Plan that|Summary of)[^=]{0,40}===", brief[:start])
        if headings[-1:] == ["User"]:
            return start
        start = brief.rfind(text, 0, start)
    return -1


def _has_mark_in_place(brief: str, end: int) -> bool:
    """A mark counts if it stands for whole messages, or lies within the user's words. One inside a reply does not."""
    for mark in _CUT_MARK.finditer(brief, 0, end):
        if "essage" in mark[0] or _start_in_users_words(brief, mark[0], mark.end()) == mark.start():
            return True
    return False


def check(path: Path) -> Iterator[tuple[str, Said, str]]:
    """Each budget's name, a text, and what became of it."""
    stretch = Stretch()
    read_to = 0
    data = path.read_bytes()
    session = None
    for offset, _, session in corpus.walk(path, Setup()):
        for row in _rows(data[read_to:offset]):
            stretch.read(row)
        read_to = offset
        next_line = data[offset : data.find(b"\n", offset)]
        if any(row.get("subtype") == "compact_boundary" for row in _rows(next_line)):
            yield from _against_briefs(stretch, session)
            stretch.said.clear()
    for row in _rows(data[read_to:]):
        stretch.read(row)
    if session:
        yield from _against_briefs(stretch, session)


def _rows(data: bytes) -> Iterator[RawRow]:
    for line in data.splitlines():
        try:
            yield json.loads(line)
        except ValueError:
            continue


def _against_briefs(stretch: Stretch, session: Session) -> Iterator[tuple[str, Said, str]]:
    for name, budget in _BUDGETS.items():
        brief = brief_of(session, session.work.turns, (), budget)
        for said, outcome in outcomes(stretch, brief.text):
            is_cut_without_need = outcome == "under a cut mark" and brief.is_whole and not session.work.forgotten
            yield name, said, "missing" if is_cut_without_need else outcome


def main() -> int:
    folder = corpus.parser_for(__doc__).parse_args().folder
    counts: Counter[tuple[str, str, str]] = Counter()
    for path in corpus.sessions(folder):
        for budget, said, outcome in check(path):
            counts[budget, said.kind, outcome] += 1
            counts[budget, "all", outcome] += 1
            if outcome == "missing":
                print(f"{path}: {budget}: {said.kind}: {words.one_line(mask(said.text), 100)}", file=sys.stderr)
    kinds = sorted({kind for _, kind, _ in counts}, key=lambda kind: (kind == "all", kind))
    for budget in _BUDGETS:
        rows = [[kind, *(counts[budget, kind, outcome] for outcome in _OUTCOMES)] for kind in kinds]
        corpus.print_table((budget, *_OUTCOMES), rows)
    return int(any(outcome == "missing" for _, _, outcome in counts))


if __name__ == "__main__":
    sys.exit(main())
