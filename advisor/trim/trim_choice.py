"""Which tool results and inputs a trim would move out of the context, and how much that removes.

The same choice is used to price a trim and to carry it out.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from advisor.claude.transcript.events import ToolCall
from advisor.session.meter.context_contents import THINKING, Item

NEWEST_TOKENS = 10_000  # the newest work stays whole, because the next step most likely needs it
STUB_TOKENS = 55  # what a stub with its file's path takes in place of the text
_FETCHED_AGAIN = 0.15  # the share of the moved text that Claude is assumed to read again
_SMALLEST_RESULT = 200  # tokens
_SMALLEST_INPUT = 300
# A short document that Claude read is often a brief, a template or a checklist. Forgetting a rule causes no error, so
# nothing would make Claude read it again.
_LONGEST_DOCUMENT_KEPT = 2_000

_TOOLS_WITH_LONG_INPUTS = ("Write", "Edit", "MultiEdit", "Bash", "PowerShell")
_INSTRUCTION_FILES = ("claude.md", "claude.local.md", "agents.md", "skill.md")
_INSTRUCTION_FOLDERS = ("/.claude/rules/", "/.claude/skills/", "/.claude/plans/", "/memory/")
# An MCP tool with one of these in its name may put a question to the user, and its output is then the user's words.
_NAMES_OF_ASKING_TOOLS = re.compile(r"(?<![a-z])ask|question|elicit|feedback|approv|confirm|human|input|plan", re.I)


class TrimChoice(Struct, frozen=True):
    results: frozenset[str] = frozenset()  # the ids of the calls whose output moves to a file
    inputs: frozenset[str] = frozenset()  # the ids of the calls whose input does
    moved_tokens: int = 0
    thinking_tokens: int = 0  # all thinking is dropped, because the API rejects any that follows an edit

    @property
    def removed_tokens(self) -> int:
        stubs = len(self.results) + len(self.inputs)
        return self.moved_tokens + self.thinking_tokens - stubs * STUB_TOKENS

    @property
    def reread_tokens(self) -> int:
        """How much of the moved text Claude is assumed to read again."""
        return round(_FETCHED_AGAIN * (self.removed_tokens - self.thinking_tokens))

    def scaled(self, share: float) -> "TrimChoice":
        """An estimate of the same session's trim when it was smaller. It can be priced, but not carried out."""
        stub_tokens = (len(self.results) + len(self.inputs)) * STUB_TOKENS
        moved_tokens = round(share * (self.moved_tokens - stub_tokens))
        return TrimChoice(moved_tokens=moved_tokens, thinking_tokens=round(share * self.thinking_tokens))


def choose(items: Sequence[Item], scale: float, unsent_tokens: int) -> TrimChoice:
    """`items` are oldest first, and `scale` makes their sizes add up to the measured context.

    `unsent_tokens` have come in since the last request, and count as the newest work.
    """
    results: set[str] = set()
    inputs: set[str] = set()
    moved_tokens = 0.0
    for item in _older_items(items, scale, unsent_tokens):
        size = item.size * scale
        if item.call is None or item.is_pinned or item.images or not can_move(item.call, item.kind, size):
            continue
        moved_ids = results if item.kind == "tool results" else inputs
        moved_ids.add(item.call.id)
        moved_tokens += size

    thinking_tokens = scale * sum(item.size for item in items if item.label == THINKING)
    return TrimChoice(frozenset(results), frozenset(inputs), round(moved_tokens), round(thinking_tokens))


def can_move(call: ToolCall, kind: str, size: float) -> bool:
    """Whether a call's "tool results" or "tool inputs", of this many tokens, may move to a file once they are old."""
    if kind == "tool results":
        is_movable = _is_plain_output(call, size)
    else:
        is_movable = kind == "tool inputs" and size >= _SMALLEST_INPUT and call.tool in _TOOLS_WITH_LONG_INPUTS
    return is_movable and not _holds_instructions(call)


def _older_items(items: Sequence[Item], scale: float, unsent_tokens: int) -> Iterable[Item]:
    """The items that have at least `NEWEST_TOKENS` of other work after them."""
    tokens_after = float(unsent_tokens)
    for item in reversed(items):
        if item.label == THINKING:
            continue
        if tokens_after >= NEWEST_TOKENS:
            yield item
        tokens_after += item.size * scale


def _is_plain_output(call: ToolCall, size: float) -> bool:
    """Skills, plans, answers and subagents' reports are not plain output. Nor is that of a tool we do not know."""
    if size < _SMALLEST_RESULT:
        return False
    if call.tool.startswith("mcp__"):
        own_name = call.tool.rpartition("__")[2]
        return not _NAMES_OF_ASKING_TOOLS.search(own_name)
    if call.kind == "read" and call.target.lower().endswith(".md"):
        return size > _LONGEST_DOCUMENT_KEPT
    return call.kind in ("read", "search", "run")


def _holds_instructions(call: ToolCall) -> bool:
    """Whether the call read or wrote a rule file, a skill, a plan or a memory."""
    if call.kind not in ("read", "edit"):
        return False
    path = "/" + call.target.replace("\\", "/").lower()
    if path.rpartition("/")[2] in _INSTRUCTION_FILES:
        return True
    return path.endswith(".md") and any(folder in path for folder in _INSTRUCTION_FOLDERS)
