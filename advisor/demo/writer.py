"""Writes an invented transcript as Claude Code would, with usage from a simple model of the cache."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from advisor.session.reader import CALL_LOG
from advisor.usage import ONE_HOUR, Tokens

JsonRow = dict[str, Any]

_CHARS_PER_TOKEN = 2.3
_UNCACHED = 3  # This many tokens at the end of every request are sent uncached.
_REPLY_SECONDS = 4
_COMPACTION_SECONDS = 70


class _RewindPoint(NamedTuple):
    """The writer's state just before a prompt."""

    parent: str | None
    context: int
    cached: int


class Writer:
    """Appends rows to one transcript, stamped with the time in `at`.

    Set `model`, `ttl` or `cached` between calls to stage a model switch, a new cache lifetime or a cache miss.
    """

    def __init__(
        self,
        path: Path,
        at: float,
        model: str = "claude-opus-5-6",
        ttl: int = ONE_HOUR,
        startup: int = 30_000,
        shared: int = 16_000,
        cwd: str = "/home/dev/shop",
        branch: str = "main",
        version: str = "2.1.358",
    ) -> None:
        self.path = path
        self.at = at
        self.model = model
        self.ttl = ttl
        self.startup = startup
        self.shared = shared  # Other sessions keep these tokens, the system prompt and tools, cached.
        self.cwd = cwd
        self.branch = branch
        self.version = version
        self.context = startup  # The next request carries this many tokens.
        self.cached = 0
        self.touched = 0.0  # The latest request started at this time.
        self.parent: str | None = None
        self._cached_for = model
        self._count = 0
        self._rewind_points: list[_RewindPoint] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def wait(self, seconds: float) -> None:
        self.at += seconds

    def append(self, row: JsonRow, path: Path | None = None) -> JsonRow:
        """Writes a row unchanged, to the transcript or to `path`."""
        path = path or self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        return row

    def row(self, kind: str, **fields: Any) -> JsonRow:
        """Writes a row of the conversation, as the child of the previous row."""
        row = {"parentUuid": self.parent, "isSidechain": False, "type": kind, **self._envelope(), **fields}
        self.parent = row["uuid"]
        return self.append(row)

    def prompt(self, text: str) -> JsonRow:
        self._rewind_points.append(_RewindPoint(self.parent, self.context, self.cached))
        self.context += round(len(text) / _CHARS_PER_TOKEN)
        return self.row("user", message={"role": "user", "content": text}, origin={"kind": "human"})

    def reply(self, text: str = "Done.", output: int = 200) -> JsonRow:
        return self._respond({"type": "text", "text": text}, output, "end_turn")

    def call(self, tool: str, arguments: JsonRow, output: int = 100) -> str:
        """Writes a tool call that has no result yet, and returns the call's id."""
        call_id = f"toolu_{self._next_id()}"
        self._respond({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, output, "tool_use")
        return call_id

    def result(self, call_id: str, text: str = "ok", tokens: int = 0, failed: bool = False) -> JsonRow:
        """Writes a tool call's result, with its text padded to a size of `tokens`."""
        content = text.ljust(round(tokens * _CHARS_PER_TOKEN))
        self.context += round(len(content) / _CHARS_PER_TOKEN)
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": failed}
        return self.row("user", message={"role": "user", "content": [block]})

    def result_in_background(self, call_id: str, task_id: str = "b1") -> JsonRow:
        """Writes the result of a command that goes on running."""
        block = {"tool_use_id": call_id, "type": "tool_result", "content": "Command running in background"}
        details = {"backgroundTaskId": task_id}
        return self.row("user", message={"role": "user", "content": [block]}, toolUseResult=details)

    def read(self, name: str, tokens: int = 2_000) -> None:
        self.result(self.call("Read", {"file_path": f"{self.cwd}/{name}"}), "1\t", tokens)

    def edit(self, name: str, old: str = "old", new: str = "new") -> None:
        self.result(self.call("Edit", {"file_path": f"{self.cwd}/{name}", "old_string": old, "new_string": new}, 400))

    def run(self, command: str, output: str = "ok", tokens: int = 0, failed: bool = False) -> None:
        self.result(self.call("Bash", {"command": command}), output, tokens, failed)

    def turn(self, prompt: str, tokens: int = 0, reply: str = "Done.") -> None:
        """A prompt and its reply, with one read of `tokens` between them."""
        self.prompt(prompt)
        if tokens:
            self.read(f"src/module_{self._count}.py", tokens)
        self.reply(reply)

    def command(self, name: str, output: str = "") -> None:
        for text in (f"<command-name>/{name}</command-name>", f"<local-command-stdout>{output}</local-command-stdout>"):
            self.row("user", message={"role": "user", "content": text})

    def title(self, text: str) -> None:
        self.append({"type": "ai-title", "aiTitle": text, "sessionId": self.path.stem})

    def rewind(self, prompts: int = 1) -> None:
        """Drops the last `prompts` prompts from the conversation. The file shows the rewind only at the next prompt."""
        self.parent, self.context, self.cached = self._rewind_points[-prompts]
        del self._rewind_points[-prompts:]

    def subagent(self, tokens: Tokens, name: str = "a1") -> JsonRow:
        message = self._message({"type": "text", "text": "Found it."}, tokens, "end_turn")
        row = {"parentUuid": None, "isSidechain": True, "type": "assistant", **self._envelope(), "message": message}
        return self.append(row, self.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl")

    def compact(
        self, summary: str = "Summary.", output: int = 6_000, kept: int = 12_000, manual: bool = True, log: bool = True
    ) -> Tokens:
        """Writes a compaction, and returns the tokens billed for its summary request."""
        read = self._readable()
        bill = Tokens(read=read, write_5m=self.context - read, input=1_600, output=output)
        self.touched = self.at
        if log:
            self._log_call(sent={"model": self.model})
        self.at += _COMPACTION_SECONDS
        if log:
            self._log_call(came={"usage": _usage(bill)})
        self._compact_boundary(kept, manual, durationMs=_COMPACTION_SECONDS * 1000)
        self.row("user", message={"role": "user", "content": summary}, isCompactSummary=True)
        return bill

    def prune(self, kept: int, manual: bool = True, stub: str | None = "[trimmed]") -> None:
        """Writes a compaction made by a plugin, which replaces each tool result with `stub` and keeps other rows."""
        rows = [json.loads(line) for line in self.path.read_text(encoding="utf-8").splitlines()]
        boundaries = [index for index, row in enumerate(rows) if row.get("subtype") == "compact_boundary"]
        first = boundaries[-1] + 1 if boundaries else 0
        self.at += 1
        self._compact_boundary(kept, manual)
        for row in rows[first:]:
            if "uuid" in row:
                self._keep(row, stub)

    def _compact_boundary(self, kept: int, manual: bool, **extra: int) -> None:
        trigger = "manual" if manual else "auto"
        metadata = {"trigger": trigger, "preTokens": self.context, "postTokens": kept, **extra}
        self.parent = None
        self.row("system", subtype="compact_boundary", compactMetadata=metadata)
        self.context = self.startup + kept
        self.cached = self.shared
        self._rewind_points = []

    def _keep(self, row: JsonRow, stub: str | None) -> None:
        message = row.get("message", {})
        is_result = row["type"] == "user" and isinstance(message["content"], list)
        if is_result and stub is not None:
            blocks = [block | {"content": stub} for block in message["content"]]
            self.row("user", message={"role": "user", "content": blocks}, rowSource="hook")
            return
        if row["type"] == "assistant":
            message["usage"] = _usage(Tokens()) | {"cache_creation": message["usage"]["cache_creation"]}
        copy = row | {"uuid": self._next_id(), "copyOf": row.get("copyOf", row["uuid"])}
        if not is_result:  # When Claude Code copies a tool result past a compaction, it keeps the old parent.
            copy["parentUuid"] = self.parent
        self.parent = copy["uuid"]
        self.append(copy)

    def _log_call(self, **side: JsonRow) -> None:
        attachment = {"type": "model_call", "source": "compact", **side}
        row = {"type": "attachment", "isSidechain": True, **self._envelope(), "attachment": attachment}
        self.append(row, self.path.with_suffix("") / CALL_LOG)

    def _readable(self) -> int:
        """How many tokens the next request can read from the cache."""
        if self.model != self._cached_for:
            return 0
        if self.at - self.touched >= self.ttl:
            return self.shared
        return max(self.cached, self.shared)

    def _respond(self, block: JsonRow, output: int, stop_reason: str) -> JsonRow:
        read = self._readable()
        written = max(0, self.context - read - _UNCACHED)
        if self.ttl == ONE_HOUR:
            tokens = Tokens(read=read, write_1h=written, input=_UNCACHED, output=output)
        else:
            tokens = Tokens(read=read, write_5m=written, input=_UNCACHED, output=output)
        self.touched = self.at
        self.cached = tokens.cached
        self._cached_for = self.model
        self.context = tokens.context + output
        self.at += _REPLY_SECONDS
        return self.row("assistant", message=self._message(block, tokens, stop_reason), requestId=self._next_id())

    def _message(self, block: JsonRow, tokens: Tokens, stop_reason: str) -> JsonRow:
        return {
            "id": f"msg_{self._next_id()}",
            "role": "assistant",
            "model": self.model,
            "content": [block],
            "stop_reason": stop_reason,
            "usage": _usage(tokens),
        }

    def _envelope(self) -> JsonRow:
        stamp = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return {
            "uuid": self._next_id(),
            "timestamp": stamp,
            "sessionId": self.path.stem,
            "cwd": self.cwd,
            "gitBranch": self.branch,
            "version": self.version,
            "entrypoint": "cli",
        }

    def _next_id(self) -> str:
        self._count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{self.path.stem}/{self._count}"))


def _usage(tokens: Tokens) -> JsonRow:
    return {
        "input_tokens": tokens.input,
        "cache_creation_input_tokens": tokens.written,
        "cache_read_input_tokens": tokens.read,
        "output_tokens": tokens.output,
        "cache_creation": {"ephemeral_5m_input_tokens": tokens.write_5m, "ephemeral_1h_input_tokens": tokens.write_1h},
    }
