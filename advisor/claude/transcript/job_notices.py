"""Finds and writes the notices that tell Claude of a background job's end. An undo carries them over."""

import re
import uuid
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from advisor.claude.transcript.fields import dig, items, tagged

_NOTICE = re.compile(r"<task-notification\b.*?</task-notification>", re.DOTALL)
_PLACE_FIELDS = ("cwd", "sessionId", "version", "gitBranch", "entrypoint", "userType")


def received(transcript: Path, job_ids: Collection[str]) -> dict[str, str]:
    """By job, its latest notice, word for word. Raises OSError."""
    found: dict[str, str] = {}
    with transcript.open("rb") as file:
        for line in file:
            if b"task-notification" in line:
                for notice in _notices_in(line):
                    job_id = tagged(notice, "task-id")
                    if job_id in job_ids:
                        found[job_id] = notice
    return found


def unreported(job_id: str, label: str) -> str:
    """The notice for a job whose own notice will never reach the conversation."""
    summary = (
        f"No report of the {label.replace('<', '‹')} will arrive, because the user brought back an earlier state of "
        "this conversation. It may still be running. Check its output, or start it again, if it is still needed."
    )
    return (
        f"<task-notification>\n<task-id>{job_id}</task-id>\n<status>unknown</status>\n"
        f"<summary>{summary}</summary>\n</task-notification>"
    )


def row_after(last_message: bytes, notices: list[str], now: float) -> bytes:
    """A transcript line that delivers the notices after that row, as the client writes one."""
    previous = _row(last_message)
    row = {name: previous[name] for name in _PLACE_FIELDS if name in previous} | {
        "type": "user",
        "uuid": str(uuid.uuid4()),
        "parentUuid": previous.get("uuid"),
        "isSidechain": False,
        "timestamp": datetime.fromtimestamp(now, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "message": {"role": "user", "content": "\n".join(notices)},
        "origin": {"kind": "task-notification"},
        "promptSource": "system",
    }
    return msgspec.json.encode(row) + b"\n"


def is_in_conversation(line: bytes) -> bool:
    row = _row(line)
    return bool(row.get("uuid")) and not row.get("isSidechain")


def _notices_in(line: bytes) -> Iterator[str]:
    """Between turns a notice is a user row, and in a turn an attachment. A tool's output may only quote one."""
    row = _row(line)
    if row.get("type") not in ("user", "attachment") or dig(row, "origin", "kind") == "human":
        return
    content = dig(row, "message", "content") or dig(row, "attachment", "prompt")
    for text in [content, *(dig(block, "text") for block in items(content))]:
        if isinstance(text, str):
            yield from _NOTICE.findall(text)


def _row(line: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(line.decode("utf-8-sig", "replace"), type=dict[str, Any])
    except (ValueError, RecursionError):
        return {}
