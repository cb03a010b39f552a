"""User rows: prompts, tool results, commands, and text that only looks like the user's."""

import re

from advisor.transcript import tools
from advisor.transcript.events import (
    Command,
    EffortChosen,
    Event,
    Injected,
    ModelChosen,
    Prompt,
    Results,
    Signal,
    Summary,
)
from advisor.transcript.fields import dig, name
from advisor.transcript.rows import CorruptRow, Row
from advisor.words import clean, clip_middle, file_name

PROMPT_CHARS = 8_000
SUMMARY_CHARS = 60_000

NOTICES = ("<task-notification", "<teammate-message")
_NOT_TYPED = ("<local-command-", "<bash-", "<system-reminder>", "<ide_", "Operation stopped by hook")
_MODEL = r"claude-[a-z]+(?:-\d+)+|(opus|sonnet|haiku|fable|mythos) (\d+)(?:\.(\d+))?\b"
_SKILL = "Base directory for this skill: "


def user_event(row: Row, with_text: bool) -> Event | None:
    if row.message is None or row.message.content is None:
        raise CorruptRow
    content = row.message.content
    if isinstance(content, str):
        return _text_event(row, content)
    results = [block for block in content if block.type == "tool_result"]
    if results:
        return Results(tuple(map(tools.result, results)) if with_text else ())
    texts = [block.text for block in content if block.text]
    typed = [text for text in texts if not text.startswith(_NOT_TYPED)]
    return _text_event(row, "\n".join(typed or texts) or "[Image]")


def _text_event(row: Row, text: str) -> Event | None:
    if row.is_compact_summary:
        return Summary(clean(clip_middle(text, SUMMARY_CHARS)), len(text), bool(row.summarize_metadata))
    if row.is_meta:
        if text.startswith(_SKILL):
            return Injected("skill", len(text), (file_name(name(text[len(_SKILL) :].partition("\n")[0])),))
        return Injected("other", len(text))
    if text.startswith("<command-message>"):  # a skill, which reaches the model like any prompt
        typed = f"{_tagged(text, 'command-name')} {_tagged(text, 'command-args')}"
        return Prompt(clean(clip_middle(typed.strip(), PROMPT_CHARS)), len(text))
    if text.startswith(("<command-name>", "<local-command-stdout>")):
        return command_event(text)
    if text.startswith("[Request interrupted by user"):
        return Signal("interrupted")
    if text.startswith(NOTICES) or dig(row.origin, "kind") not in (None, "human"):
        return Injected("notice", len(text))
    if text.startswith(_NOT_TYPED):
        return Injected("other", len(text))
    return Prompt(clean(clip_middle(text.strip(), PROMPT_CHARS)), len(text))


def command_event(text: str) -> Event | None:
    if text.startswith("<command-name>"):
        return Command(name(_tagged(text, "command-name"), 60).removeprefix("/"))
    output = name(_tagged(text, "local-command-stdout")).lower()
    if output.startswith("set model to"):
        found = re.search(_MODEL, output)
        model = found and (found[0] if not found[1] else "-".join(filter(None, ("claude", *found.groups()))))
        return ModelChosen(model, extended="1m" in output)
    if output.startswith("set effort level to"):
        return EffortChosen("".join(output.split()[4:5]).strip(":`"))
    return None


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
