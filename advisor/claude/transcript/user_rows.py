"""Parses user rows: prompts, tool results, commands, and text that only looks like the user's."""

import re

from msgspec.structs import replace

from advisor.claude.transcript import speakers, tools
from advisor.claude.transcript.events import (
    LONGEST_MESSAGE,
    UNCLEAR,
    Event,
    Injected,
    ModelChoice,
    Prompt,
    Remark,
    Signal,
    SlashCommand,
    Summary,
    ToolResults,
)
from advisor.claude.transcript.fields import caption, name, quoted, tagged
from advisor.claude.transcript.rows import CorruptRow, Depth, RawBlock, Row
from advisor.words import clip, file_name

# A handoff brief begins with this heading.
BRIEF_HEADING = "# Handoff"
# When several hooks carry one brief, each part of the brief begins with this text.
PART_HEADING = "(Handoff brief, part "

_MODEL = r"claude-[a-z]+(?:-\d+)+|(opus|sonnet|haiku|fable|mythos) (\d+)(?:\.(\d+))?\b"
_EFFORT = r"\b(low|medium|high|xhigh|max|auto)\b"
_SKILL = "Base directory for this skill: "
_INTERRUPTION = r"\[Request interrupted by user[^\]\n]*\]?\s*"
# After a compaction's summary, the client adds instructions for the model that begin like these.
_AFTER_SUMMARY = (
    "\nIf you need specific details from before compaction",
    "\nPlease continue the conversation from where",
    "\nContinue the conversation from where",
)


def event(row: Row, depth: Depth) -> Event | None:
    with_text = depth == "all"
    if row.message is None or row.message.content is None:
        raise CorruptRow
    content = row.message.content
    if isinstance(content, str):
        return _text_event(row, [content], has_image=False, with_text=with_text)
    results = [block for block in content if block.type == "tool_result"]
    if results and (len(results) == len(content) or not with_text):
        return ToolResults(tuple([tools.result(block, row.tool_use_result, depth) for block in results]))
    if results:
        return _results_with_notes(row, content)
    texts = [block.text for block in content if block.text]
    has_image = any(block.type != "text" for block in content)
    return _text_event(row, texts, has_image=has_image, with_text=with_text)


def _results_with_notes(row: Row, blocks: list[RawBlock]) -> ToolResults:
    """What the user types while approving a call is a text block beside the call's result."""
    results = [tools.result(block, row.tool_use_result, "all") for block in blocks if block.type == "tool_result"]
    if row.is_meta or speakers.is_machine(row.origin) or any(map(tools.loads_tools, blocks)):
        return ToolResults(tuple(results))
    texts = [block.text for block in blocks if block.text and not _is_interruption(block.text)]
    note = quoted(speakers.typed(texts, row.origin), LONGEST_MESSAGE)
    if note:
        last = results[-1]
        results[-1] = replace(last, remark=f"{last.remark}\n{note}".strip())
    return ToolResults(tuple(results))


def _is_interruption(text: str) -> bool:
    return re.fullmatch(_INTERRUPTION, text) is not None


def _text_event(row: Row, texts: list[str], has_image: bool, with_text: bool) -> Event | None:
    whole = "\n".join(texts)
    if row.is_compact_summary:
        summary = quoted(_without_orders(whole), LONGEST_MESSAGE) if with_text else ""
        return Summary(summary, len(whole), bool(row.summarize_metadata))
    if row.is_meta or speakers.is_machine(row.origin) or row.prompt_source == "system":
        return _not_typed(row, whole, with_text)
    text = speakers.typed(texts, row.origin, at_the_keyboard=row.prompt_source == "typed")
    if not text and any(map(speakers.is_notice, texts)):
        return speakers.notice(whole)
    if text.startswith("<command-message>"):
        # A command message invokes a skill, which reaches the model like any prompt.
        text = f"{tagged(text, 'command-name')} {tagged(text, 'command-args')}"
    elif whole.startswith(("<command-name>", "<local-command-stdout>")):
        return command_event(whole)
    elif text.startswith("<bash-input>"):
        return Remark("shell", quoted(tagged(text, "bash-input"), LONGEST_MESSAGE))
    elif interruption := re.match(_INTERRUPTION, text):
        text = text[interruption.end() :]
        if not text:
            return Signal("interrupted")
    elif compact := re.match(r"/compact(?:\s+|$)", text):
        # The client logs /compact as a typed prompt, but the command starts no turn.
        return SlashCommand("compact", quoted(text[compact.end() :], LONGEST_MESSAGE))
    elif not (text or has_image) or text.startswith("Operation stopped by hook"):
        return Injected("other", len(whole), source="note from Claude Code")
    if not with_text:  # Masking secrets is slow, so the text is skipped when nobody needs it.
        return Prompt("", len(whole))
    return Prompt(quoted(text, LONGEST_MESSAGE) or "[Image]", len(whole))


def _not_typed(row: Row, text: str, with_text: bool) -> Event:
    if text.startswith(_SKILL):
        folder = text.removeprefix(_SKILL).partition("\n")[0]
        return Injected("skill", len(text), names=(file_name(name(folder)),))
    if row.is_meta and not (speakers.is_machine(row.origin) or row.prompt_source):
        opening = clip(caption(text[:2_000], 2_000), 60) if with_text else ""
        return Injected("other", len(text), source=f"added text: {opening}")
    return speakers.notice(text)


def is_brief(text: str) -> bool:
    return text.startswith((BRIEF_HEADING, PART_HEADING))


def title_in_brief(text: str) -> str:
    """The title of the session that a brief came from, if the text holds the brief's heading."""
    if not is_brief(text):
        return ""
    for line in text[:1_000].splitlines()[:2]:
        if line.startswith(f"{BRIEF_HEADING}: "):
            return caption(line.removeprefix(f"{BRIEF_HEADING}: "), 200)
    return ""


def _without_orders(summary: str) -> str:
    for opening in _AFTER_SUMMARY:
        start = summary.find(opening, max(0, len(summary) - 1_500))
        if start >= 0:
            summary = summary[:start]
    return summary


def command_event(text: str) -> Event | None:
    if text.startswith("<command-name>"):
        command = name(tagged(text, "command-name"), 60).removeprefix("/")
        return SlashCommand(command, quoted(tagged(text, "command-args"), LONGEST_MESSAGE))
    output = name(tagged(text, "local-command-stdout")).lower()
    if output.startswith("login successful"):
        return Signal("logged-in")
    effort = re.search(rf"{_EFFORT}\W{{0,2}} effort|effort(?: level)?(?: set)? to \W?{_EFFORT}", output)
    level = None
    if effort:
        level = (effort[1] or effort[2]).replace("auto", UNCLEAR)
    if output.startswith(("set model to", "kept model as")):
        return ModelChoice(_model_in(output), level)
    if output.startswith(("set effort", "effort")) and level:
        return ModelChoice(effort=level)
    speed = re.match(r"\W*fast mode (on|off)\b", output)
    if speed:
        model = _model_in(output) if "model set to" in output else None
        return ModelChoice(model, fast=speed[1] == "on")
    return None


def _model_in(output: str) -> str:
    found = re.search(_MODEL, output)
    if found is None:
        return UNCLEAR
    model = found[0]
    if found[1]:
        # A display name such as "opus 4.5" becomes the model id "claude-opus-4-5".
        parts = [part for part in found.groups() if part]
        model = "-".join(["claude", *parts])
    if "1m" in output:
        return f"{model}[1m]"
    return model
