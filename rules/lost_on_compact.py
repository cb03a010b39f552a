"""Some things will not come back after a compaction.

Evidence: the context holds path-scoped rules, a nested CLAUDE.md, a skill over 5k tokens (or 25k of skills), or more
than five edited files. It is shown with what the compact move loses, and not among the findings.

What to do: move lasting rules to the root CLAUDE.md, which is loaded again, and give it a "Compact instructions"
section.

When it is wrong: the work no longer needs them.
"""

from advisor import words
from advisor.moves.compact import COMPACT
from advisor.rules.contract import Finding, RuleContext

# After a compaction, Claude Code restores no more than these amounts of skills and files.
_SKILL_TOKENS = 5_000
_ALL_SKILLS_TOKENS = 25_000
_FILES = 5


def check(context: RuleContext) -> Finding | None:
    facts = context.facts
    lost = []
    if facts.rule_files:
        paths = [words.relative(path, facts.home) for path in facts.rule_files]
        lost.append(f"the rules in {words.some(paths, 2)}")
    skills = {name: chars / context.inputs.chars_per_token for name, chars in facts.skills}
    long_skills = [name for name, size in skills.items() if size > _SKILL_TOKENS]
    if long_skills:
        lost.append(f"all but 5k of {words.some(long_skills, 2)}")
    elif sum(skills.values()) > _ALL_SKILLS_TOKENS:
        lost.append("the oldest skills")
    if len(facts.edited) > _FILES:
        lost.append(f"the text of {len(facts.edited) - _FILES} of {len(facts.edited)} edited files")
    if not lost:
        return None
    return Finding(f"It will not restore {'; '.join(lost)}.", severity="detail", about=COMPACT)
