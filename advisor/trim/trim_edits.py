"""Turns the choice of what to trim into edits for the plugin, and saves what they take out.

An edited row is rebuilt by the client from its plain text, calls and results alone. So a row is edited only if it holds
nothing else, and nothing hangs on it.
"""

import json
import re
import shutil
import time
from pathlib import Path
from typing import Any

from advisor import words
from advisor.claude.transcript import raw_rows
from advisor.claude.transcript.fields import dig
from advisor.claude.transcript.raw_rows import ConversationRow
from advisor.errors import AdvisorError
from advisor.plugin_link.protocol import CompactionRequest, TrimEdits
from advisor.trim import trimmed_files
from advisor.trim.trim_choice import TrimChoice

_THINKING = ("thinking", "redacted_thinking")
_LONG_ARGUMENTS = ("content", "old_string", "new_string", "edits", "command")
# A stub takes the place of those arguments under a name that no tool accepts. If Claude imitates such a call, it fails
# for lack of its real arguments, so the stub can be neither written to a file nor run.
_STUB_ARGUMENT = "trimmed"
_WAIT_FOR_ROWS_SECONDS = 3
_SPARE_BYTES = 4 << 20  # for what the client and other programs write meanwhile


def prepare(transcript: Path, choice: TrimChoice, request: CompactionRequest) -> TrimEdits:
    """Raises AdvisorError or OSError, and the conversation must then stay as it is."""
    known = _rows_on_disk(transcript, request)
    rows = [known[uuid] for uuid in request.rows if uuid in known]
    _require_room(transcript, rows)
    thinking = {row.uuid for row in rows if _holds_only(row, _THINKING) and not row.has_attachment}

    results: dict[str, str] = {}
    for row in rows:
        if _can_rebuild_results(row):
            results |= _result_stubs(transcript, row, choice)

    inputs: dict[str, Any] = {}
    merged_replies = []
    for reply in _replies([row for row in rows if row.uuid not in thinking]):
        stubbed = _input_stubs(transcript, reply, choice)
        if stubbed:
            inputs |= stubbed
            # If only one call of a reply is rebuilt, the client takes it for a new reply and loses the other results.
            merged_replies.append([row.uuid for row in reply])

    if not (thinking or results or inputs):
        raise AdvisorError("There is no old tool output or thinking that can be trimmed.")
    return TrimEdits(sorted(thinking), results, inputs, merged_replies, _updates(rows))


def _require_room(transcript: Path, rows: list[ConversationRow]) -> None:
    """After a trim the client writes every kept row again. If it cannot, a resume finds an almost empty conversation.

    What our files take is missing from those rows, so the two together are about as large as the rows are now.
    The client then logs its next request in full, which is as much again.
    """
    needed = 2 * sum(row.size for row in rows) + _SPARE_BYTES
    free = shutil.disk_usage(transcript.parent).free
    if free < needed:
        raise AdvisorError(
            f"The disk is nearly full: a trim needs {needed / 1e6:.0f} MB, and {free / 1e6:.1f} MB are free "
            f"in {transcript.parent}."
        )


def _updates(rows: list[ConversationRow]) -> dict[str, str]:
    """Progress updates are thinking blocks, which cannot stay. So each reply's go before its first row, as text.

    Text between two calls of one reply would make the client take the second for a new reply.
    """
    updates = {}
    for reply in _replies(rows):
        text = "\n\n".join(row.update for row in reply if row.update)
        if text:
            updates[reply[0].uuid] = text
    return updates


def _rows_on_disk(transcript: Path, request: CompactionRequest) -> dict[str, ConversationRow]:
    """The client writes its rows a little late. Only the transcript says which of the blank ones are thinking."""
    give_up_at = time.monotonic() + _WAIT_FOR_ROWS_SECONDS
    while True:
        known = raw_rows.conversation_rows(transcript, set(request.rows))
        if all(uuid in known for uuid in request.blank_rows):
            return known
        if time.monotonic() > give_up_at:
            raise AdvisorError("The transcript lacks some of this conversation.")
        time.sleep(0.1)


def _replies(rows: list[ConversationRow]) -> list[list[ConversationRow]]:
    """Groups Claude's rows by reply. A gateway may use one id for many replies, so no group reaches past a prompt."""
    replies = []
    since_prompt: dict[str, list[ConversationRow]] = {}
    for row in rows:
        if row.role == "assistant":
            if row.response not in since_prompt:
                since_prompt[row.response] = []
                replies.append(since_prompt[row.response])
            since_prompt[row.response].append(row)
        elif _is_prompt(row):
            since_prompt = {}
    return replies


def _is_prompt(row: ConversationRow) -> bool:
    return not any(dig(block, "type") == "tool_result" for block in row.blocks)


def _holds_only(row: ConversationRow, block_types: tuple[str, ...]) -> bool:
    return bool(row.blocks) and all(dig(block, "type") in block_types for block in row.blocks)


def _can_rebuild_results(row: ConversationRow) -> bool:
    if row.has_attachment or not _holds_only(row, ("tool_result",)):
        return False
    return all(_plain_text(block) is not None for block in row.blocks)


def _plain_text(result: dict[str, Any]) -> str | None:
    """None if the result holds anything but text, such as an image."""
    content = result.get("content")
    if isinstance(content, str):
        return content
    if isinstance(content, list) and all(dig(part, "type") == "text" for part in content):
        return "\n".join(str(part.get("text", "")) for part in content)
    return None


def _result_stubs(transcript: Path, row: ConversationRow, choice: TrimChoice) -> dict[str, str]:
    stubs = {}
    for block in row.blocks:
        text = _plain_text(block)
        if text and block.get("tool_use_id") in choice.results:
            stubs[block["tool_use_id"]] = _stub(transcript, text, "output")
    return stubs


def _input_stubs(transcript: Path, reply: list[ConversationRow], choice: TrimChoice) -> dict[str, Any]:
    """The new arguments of each chosen call in one reply, by the call's id."""
    if any(row.has_attachment or not _holds_only(row, ("text", "tool_use")) for row in reply):
        return {}
    calls = [block for row in reply for block in row.blocks if block.get("id") in choice.inputs]
    new_inputs = {}
    for call in calls:
        arguments = call.get("input")
        if not isinstance(arguments, dict):
            continue
        moved = {name: value for name, value in arguments.items() if name in _LONG_ARGUMENTS}
        if moved:
            kept = {name: value for name, value in arguments.items() if name not in moved}
            new_inputs[call["id"]] = kept | {_STUB_ARGUMENT: _input_stub(transcript, moved)}
    return new_inputs


def _input_stub(transcript: Path, moved: dict[str, Any]) -> str:
    texts = {name: value if isinstance(value, str) else json.dumps(value, indent=1) for name, value in moved.items()}
    if len(texts) == 1:
        (whole,) = texts.values()
    else:
        whole = "\n".join(f"----- {name} -----\n{text}" for name, text in texts.items())
    stub = _stub(transcript, whole, " and ".join(texts))
    if "command" in texts:
        command = re.sub(r"^cd\s.*?(&&|;|\n)\s*", "", texts["command"])
        return f"{stub} It began: {words.first_line(command, 80)}"
    # The call's result may tell Claude that it need not read the file back, which is no longer true.
    return f"{stub} Read the file again before you rely on its text."


def _stub(transcript: Path, text: str, what: str) -> str:
    """The plugin recognises this form, and refuses to write or run it. See advisor/plugin/hooks/trim/stub-guard.ts."""
    path = trimmed_files.save(transcript, text)
    lines = words.count(len(text.splitlines()), "line")
    return f"[Trimmed: {lines} of {what}, now in {path}]"
