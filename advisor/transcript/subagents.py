"""What type each subagent was. Clients have recorded that in several places, and only the report asks."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from advisor.transcript.fields import caption, dig, items, name
from advisor.transcript.tail import MAX_LINE_BYTES

SUGGESTIONS = "prompt suggestions"
# Some releases ran their own side requests as subagents, and say so in the agent's id.
_BUILT_IN = {"acompact-": "compaction", "aprompt_suggestion-": SUGGESTIONS}
_BUFFER = 1 << 18


def agent_id(file: Path) -> str:
    return file.stem.removeprefix("agent-")


def session_of(file: Path) -> str:
    """For the files that old clients kept beside all their sessions."""
    return name(dig(next(_rows(file, b'"sessionId"'), None), "sessionId"))


def folder_of(file: Path) -> str:
    """Where it ran."""
    return name(dig(next(_rows(file, b'"cwd"'), None), "cwd"))


def type_in_file(file: Path) -> str | None:
    if built_in := next((kind for start, kind in _BUILT_IN.items() if agent_id(file).startswith(start)), None):
        return built_in
    with contextlib.suppress(OSError, ValueError, RecursionError):
        facts = msgspec.json.decode(file.with_suffix(".meta.json").read_text(encoding="utf-8-sig"))
        if kind := caption(dig(facts, "agentType"), 100):
            return kind
    return caption(dig(next(_rows(file, b'"attributionAgent"'), None), "attributionAgent"), 100) or None


def types_in_parent(transcript: Path) -> dict[str, str]:
    """By agent id, and by the id of each response that is nested in the parent's own rows."""
    by_call: dict[str, str] = {}
    by_agent: dict[str, str] = {}
    agent_of: dict[str, str] = {}  # by response
    for row in _rows(transcript, b'"agentId"', b'"subagent_type"'):
        calls = [name(row.get("parentToolUseID"))]
        for block in items(dig(row, "message", "content")):
            calls.append(name(dig(block, "tool_use_id")))
            if kind := caption(dig(block, "input", "subagent_type"), 100):
                by_call[name(dig(block, "id"))] = kind
        if agent := name(dig(row, "data", "agentId") or dig(row, "toolUseResult", "agentId")):
            agent_of[name(dig(row, "data", "message", "message", "id"))] = agent
            asked = next((by_call[call] for call in calls if call and call in by_call), "")
            if kind := caption(dig(row, "toolUseResult", "agentType"), 100) or asked:
                by_agent[agent] = kind
    return by_agent | {response: by_agent[agent] for response, agent in agent_of.items() if agent in by_agent}


def _rows(file: Path, *marks: bytes) -> Iterator[dict[str, Any]]:
    """Only lines with one of the marks are decoded. The file's reader reports what is wrong with it."""
    with contextlib.suppress(OSError), file.open("rb", buffering=_BUFFER) as lines:
        while line := lines.readline(MAX_LINE_BYTES):
            if any(map(line.__contains__, marks)):
                with contextlib.suppress(ValueError, RecursionError):
                    yield msgspec.json.decode(line.removeprefix(b"\xef\xbb\xbf"), type=dict[str, Any])
