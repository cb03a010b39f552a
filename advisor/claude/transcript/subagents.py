"""Finds each subagent's type and title. Different client releases record them in different places."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from advisor.claude.transcript.fields import caption, dig, items, name
from advisor.claude.transcript.tail import MAX_LINE_BYTES

SUGGESTIONS = "prompt suggestions"
# Some releases ran their own side requests as subagents, and say so in the agent's id.
_BUILT_IN = {"acompact-": "compaction", "aprompt_suggestion-": SUGGESTIONS}
_BUFFER = 1 << 18
_ABOUT_A_SUBAGENT = re.compile(rb'gent(?:Id|_type)"')  # One search finds both "agentId" and "subagent_type".


def agent_id(file: Path) -> str:
    return file.stem.removeprefix("agent-")


def session_of(file: Path) -> str:
    """The id of the session that a subagent's file belongs to. Old clients kept all such files in one folder."""
    return name(_first_value(file, "sessionId"))


def folder_of(file: Path) -> str:
    """The working folder in which a subagent ran."""
    return name(_first_value(file, "cwd"))


def type_in_file(file: Path) -> str | None:
    for start, kind in _BUILT_IN.items():
        if agent_id(file).startswith(start):
            return kind
    return caption(dig(_facts(file), "agentType"), 100) or caption(_first_value(file, "attributionAgent"), 100) or None


def title_of(file: Path) -> str:
    """The description that a subagent was started with. It is empty for older clients."""
    return caption(dig(_facts(file), "description"), 100)


def _facts(file: Path) -> object:
    """What newer clients write about a subagent, beside its transcript."""
    try:
        return msgspec.json.decode(file.with_suffix(".meta.json").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return None


def types_in_parent(transcript: Path) -> dict[str, str]:
    """The subagent types that a main transcript records, keyed by agent id and by the id of each nested response."""
    type_by_call: dict[str, str] = {}
    type_by_agent: dict[str, str] = {}
    agent_by_response: dict[str, str] = {}
    for row in _rows(transcript, _ABOUT_A_SUBAGENT):
        calls = [name(row.get("parentToolUseID"))]
        for block in items(dig(row, "message", "content")):
            calls.append(name(dig(block, "tool_use_id")))
            kind = caption(dig(block, "input", "subagent_type"), 100)
            if kind:
                type_by_call[name(dig(block, "id"))] = kind
        agent = name(dig(row, "data", "agentId") or dig(row, "toolUseResult", "agentId"))
        if not agent:
            continue
        response = name(dig(row, "data", "message", "message", "id"))
        agent_by_response[response] = agent
        reported = caption(dig(row, "toolUseResult", "agentType"), 100)
        requested = [type_by_call[call] for call in calls if call and call in type_by_call]
        if reported:
            type_by_agent[agent] = reported
        elif requested:
            type_by_agent[agent] = requested[0]

    types = dict(type_by_agent)
    for response, agent in agent_by_response.items():
        if agent in type_by_agent:
            types[response] = type_by_agent[agent]
    return types


def _first_value(file: Path, field: str) -> object:
    """The value of a field in the first row that mentions the field."""
    for row in _rows(file, re.compile(f'"{field}"'.encode())):
        return row.get(field)
    return None


def _rows(file: Path, mark: re.Pattern[bytes]) -> Iterator[dict[str, Any]]:
    """Yield the rows whose lines contain the mark. Errors are ignored, as the session's reader reports them."""
    with contextlib.suppress(OSError), file.open("rb", buffering=_BUFFER) as lines:
        while line := lines.readline(MAX_LINE_BYTES):
            if mark.search(line):
                with contextlib.suppress(ValueError, RecursionError):
                    yield msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
