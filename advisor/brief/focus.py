"""A /compact line that names what this session must not lose, short enough to read."""

from collections.abc import Sequence

from advisor import words
from advisor.brief.facts import Facts, is_substantial
from advisor.session.work import Turn

LONGEST = 480


def focus_line(turns: Sequence[Turn], home: str) -> str:
    facts, parts = Facts(turns, home), []
    if is_substantial(facts.goal):
        parts.append(f'the goal "{words.one_line(facts.goal, 80)}"')
    if failure := facts.open_failure:
        parts.append(f"the failure of `{facts.command(failure, 60)}`")
    if facts.changed:
        parts.append("changes to " + words.clip(words.some([words.file_name(path) for path in facts.changed], 4), 100))
    # A rule cut short could mean its opposite, so each goes in whole or not at all.
    rules = [f'"{rule}"' for rule in facts.constraints if len(rule) <= 120][:3]
    while rules and sum(map(len, parts + rules)) > LONGEST - 90:
        rules.pop()
    parts.append("my constraints verbatim" + (f", such as {', '.join(rules)}" if rules else ""))
    if facts.current_request not in ("", facts.goal):
        current = f'the current request "{words.one_line(facts.current_request, 70)}"'
        if sum(map(len, parts)) + len(current) < LONGEST - 30:
            parts.insert(1, current)
    return words.one_line("/compact keep " + "; ".join(parts), LONGEST)
