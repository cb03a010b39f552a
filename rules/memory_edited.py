"""CLAUDE.md has changed since it was loaded, and Claude has not seen the change.

Evidence: the project's or your own CLAUDE.md was modified after the session started or was last compacted, and not by
Claude in this conversation.

What to do: if the change matters now, say it in a prompt. It applies after `/compact`, `/clear` or a restart.

When it is wrong: the file was touched without being changed, as by a checkout.
"""

from advisor import words
from advisor.rules.contract import Finding, RuleContext

_LOADING_SECONDS = 2
_ROOT_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def check(context: RuleContext) -> Finding | None:
    loaded = context.facts.memory_loaded
    home = context.facts.home
    now = context.inputs.now
    if loaded is None:
        return None
    changed = [path for path, at in context.outside.memory_files if loaded + _LOADING_SECONDS < at <= now]
    edited = (path for path in context.facts.edited if "CLAUDE" in path)
    by_claude = [path for path in edited if words.relative(path, home).replace("\\", "/") in _ROOT_NAMES]
    # A CLAUDE.md that Claude edited itself needs no warning, because Claude knows what changed.
    names = {words.relative(path, home) for path in changed} - {words.relative(path, home) for path in by_claude}
    if not names:
        return None
    name = words.one_line(min(names), 60)
    return Finding(
        f"{name} changed after it was loaded. Say what changed, or it applies only after /compact, /clear or a restart."
    )
