"""Writes an invented transcript as Claude Code would, with usage from a simple model of the cache."""

import json
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from advisor.session.reader import CALL_LOG
from advisor.usage import ONE_HOUR, Tokens

JsonRow = dict[str, Any]

_CHARS_PER_TOKEN = 2.3
_UNCACHED = 3  # tokens at the end of every request
_REPLY_SECONDS = 4


class Writer:
    """`at` is its clock. Set `model`, `ttl` or `cached` between calls to stage a switch, a new tier or a miss."""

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
        self.shared = shared  # system prompt and tools, which stay cached for other sessions' sake
        self.cwd = cwd
        self.branch = branch
        self.version = version
        self.context = startup  # what the next request carries
        self.cached = 0
        self.touched = 0.0  # when the latest request started
        self.parent: str | None = None
        self._cached_for = model
        self._count = 0
        self._before_prompts: list[tuple[str | None, int, int]] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()

    def wait(self, seconds: float) -> None:
        self.at += seconds

    def append(self, row: JsonRow, path: Path | None = None) -> JsonRow:
        """Write a row as it is."""
        path = path or self.path
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
        return row

    def row(self, kind: str, **fields: Any) -> JsonRow:
        """Write a row of the conversation, as the child of the one before."""
        row = {"parentUuid": self.parent, "isSidechain": False, "type": kind, **self._envelope(), **fields}
        self.parent = row["uuid"]
        return self.append(row)

    def prompt(self, text: str) -> JsonRow:
        self._before_prompts.append((self.parent, self.context, self.cached))
        self.context += round(len(text) / _CHARS_PER_TOKEN)
        return self.row("user", message={"role": "user", "content": text}, origin={"kind": "human"})

    def reply(self, text: str = "Done.", output: int = 200) -> JsonRow:
        return self._respond({"type": "text", "text": text}, output, "end_turn")

    def call(self, tool: str, arguments: JsonRow, output: int = 100) -> str:
        """A tool call that has yet to return. Gives its id."""
        call_id = f"toolu_{self._next_id()}"
        self._respond({"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, output, "tool_use")
        return call_id

    def result(self, call_id: str, text: str = "ok", tokens: int = 0, failed: bool = False) -> JsonRow:
        """`tokens` pads the text to that size."""
        content = text.ljust(round(tokens * _CHARS_PER_TOKEN))
        self.context += round(len(content) / _CHARS_PER_TOKEN)
        block = {"tool_use_id": call_id, "type": "tool_result", "content": content, "is_error": failed}
        return self.row("user", message={"role": "user", "content": [block]})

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
        """Go back to before that many prompts. Nothing is written until the next one."""
        self.parent, self.context, self.cached = self._before_prompts[-prompts]
        del self._before_prompts[-prompts:]

    def subagent(self, tokens: Tokens, name: str = "a1") -> JsonRow:
        message = self._message({"type": "text", "text": "Found it."}, tokens, "end_turn")
        row = {"parentUuid": None, "isSidechain": True, "type": "assistant", **self._envelope(), "message": message}
        return self.append(row, self.path.with_suffix("") / "subagents" / f"agent-{name}.jsonl")

    def compact(
        self, summary: str = "Summary.", output: int = 6_000, kept: int = 12_000, manual: bool = True, log: bool = True
    ) -> Tokens:
        """Gives the summary request's bill."""
        read, seconds = self._readable(), 70
        bill = Tokens(read, self.context - read, 0, 1_600, output)
        self.touched = self.at
        if log:
            self._log_call(sent={"model": self.model})
        self.at += seconds
        if log:
            self._log_call(came={"usage": _usage(bill)})
        facts = {"preTokens": self.context, "postTokens": kept, "durationMs": seconds * 1000}
        self.parent = None
        self.row(
            "system", subtype="compact_boundary", compactMetadata={"trigger": "manual" if manual else "auto"} | facts
        )
        self.row("user", message={"role": "user", "content": summary}, isCompactSummary=True)
        self.context, self.cached, self._before_prompts = self.startup + kept, self.shared, []
        return bill

    def prune(self, kept: int, manual: bool = True, stub: str | None = "[trimmed]") -> None:
        """A plugin answers a compaction. It puts the stub in place of each tool result, and keeps the other rows."""
        rows = [json.loads(line) for line in self.path.read_text(encoding="utf-8").splitlines()]
        boundaries = [index for index, row in enumerate(rows) if row.get("subtype") == "compact_boundary"]
        first = boundaries[-1] + 1 if boundaries else 0
        facts = {"trigger": "manual" if manual else "auto", "preTokens": self.context, "postTokens": kept}
        self.at += 1
        self.parent = None
        self.row("system", subtype="compact_boundary", compactMetadata=facts)
        for row in rows[first:]:
            if "uuid" in row:
                self._keep(row, stub)
        self.context = self.startup + kept
        self.cached = self.shared
        self._before_prompts = []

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
        if not is_result:  # The client leaves a result's parent as it was, before the boundary.
            copy["parentUuid"] = self.parent
        self.parent = copy["uuid"]
        self.append(copy)

    def _log_call(self, **side: JsonRow) -> None:
        attachment = {"type": "model_call", "source": "compact", **side}
        row = {"type": "attachment", "isSidechain": True, **self._envelope(), "attachment": attachment}
        self.append(row, self.path.with_suffix("") / CALL_LOG)

    def _readable(self) -> int:
        if self.model != self._cached_for:
            return 0
        return max(self.cached, self.shared) if self.at - self.touched < self.ttl else self.shared

    def _respond(self, block: JsonRow, output: int, stop_reason: str) -> JsonRow:
        read = self._readable()
        written = max(0, self.context - read - _UNCACHED)
        hour = written if self.ttl == ONE_HOUR else 0
        tokens = Tokens(read, written - hour, hour, _UNCACHED, output)
        self.touched, self.cached, self._cached_for = self.at, tokens.cached, self.model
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
