"""CLAUDE.md has changed since it was loaded.

Evidence: the project's or your own CLAUDE.md was modified, by you or by Claude, after the session started or was last
compacted.

What to do: nothing, unless the change matters now. It applies after `/compact`, `/clear` or a restart; until then,
say it in a prompt.

When it is wrong: the file was touched without being changed, as by a checkout.
"""

from advisor import words
from advisor.advice.finding import Case, Finding

_LOADING_SECONDS = 2
_ROOT_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def check(case: Case) -> Finding | None:
    loaded, home = case.session.memory_loaded, case.session.home
    if loaded is None:
        return None
    changed = [path for path, at in case.around.memory_files if loaded + _LOADING_SECONDS < at <= case.position.now]
    edited = (path for turn in case.turns if (turn.at or 0) >= loaded for path in turn.edited if "CLAUDE" in path)
    changed += [path for path in edited if words.relative(path, home).replace("\\", "/") in _ROOT_NAMES]
    if not changed:
        return None
    name = words.one_line(words.relative(changed[0], home), 60)
    return Finding(f"{name} changed after it was loaded. The change applies only after /compact, /clear or a restart.")
