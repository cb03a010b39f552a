"""The JSON that Claude Code writes to a hook's or a status line's standard input."""

import json
import sys
from pathlib import Path

from advisor.errors import AdvisorError

MAX_BYTES = 16 << 20

Payload = dict[str, object]


def receive() -> bytes:
    if sys.stdin.isatty():
        raise AdvisorError("Claude Code starts this command, with JSON on standard input; see `install --help`")
    return sys.stdin.buffer.read(MAX_BYTES + 1)


def decode(data: bytes) -> Payload:
    if len(data) > MAX_BYTES:
        raise AdvisorError(f"the input is larger than {MAX_BYTES >> 20} MB")
    payload = json.loads(data)
    if not isinstance(payload, dict):
        raise AdvisorError("the input is not a JSON object")
    return payload


def transcript(payload: Payload) -> Path:
    path = payload.get("transcript_path")
    if not isinstance(path, str) or not path:
        raise AdvisorError("the input names no transcript_path")
    return Path(path).expanduser()
