"""A compaction is near, and some things will not come back after it.

Evidence: compacting pays or the trigger is close, and the context holds path-scoped rules, a nested CLAUDE.md, a skill
over 5k tokens (or 25k of skills), more than five edited files, or constraints that were said only in chat.

What to do: move lasting rules to the root CLAUDE.md, which is loaded again, and give it a "Compact instructions"
section. The focused `/compact` line names the rest.

When it is wrong: the summary often keeps constraints and file names. The audit afterwards shows whether it did.
"""

from advisor import words
from advisor.advice.finding import Case, Finding
from advisor.brief.facts import Facts
from advisor.rules import auto_compact_near, compact_pays

_SKILL_TOKENS, _ALL_SKILLS_TOKENS, _FILES = 5_000, 25_000, 5


def check(case: Case) -> Finding | None:
    if not (auto_compact_near.check(case) or compact_pays.check(case)):
        return None
    start = max((index for index, turn in enumerate(case.turns) if turn.follows_compaction), default=0)
    turns, per_token = case.turns[start:], case.session.meter.chars_per_token
    facts, lost = Facts(turns, case.session.home), []
    if rules := list(dict.fromkeys(facts.path(path) for turn in turns for path in turn.rules)):
        lost.append(f"the rules in {words.some(rules, 2)}")
    skills = {name: chars / per_token for turn in turns for name, chars in turn.skills.items()}
    if long := [name for name, size in skills.items() if size > _SKILL_TOKENS]:
        lost.append(f"all but 5k of {words.some(long, 2)}")
    elif sum(skills.values()) > _ALL_SKILLS_TOKENS:
        lost.append("the oldest skills")
    if facts.constraints:
        lost.append(f"{words.count(len(facts.constraints), 'constraint')} said only in chat")
    if len(facts.changed) > _FILES:
        lost.append(f"the text of {len(facts.changed) - _FILES} of {len(facts.changed)} edited files")
    if not lost:
        return None
    remedy = "Put lasting rules and compact instructions in the root CLAUDE.md."
    return Finding(f"A compaction will not restore {'; '.join(lost)}. {remedy}")
