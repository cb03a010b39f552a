"""Writes docs/rules.md from the rules' docstrings: python -m scripts.rules_page"""

import textwrap

from advisor.rules import registry
from scripts.environment import ROOT

PAGE = ROOT / "docs/rules.md"
_HEAD = """\
# Rules

<!-- Written by `python -m scripts.rules_page` from the docstrings in rules/. Edit those. -->

A rule reports a finding, and some also propose a move. The screen shows one recommendation and at most three findings,
by money at stake; `f` lists them all. Press `d` there to dismiss one for the session, or name it in
[`disabled_rules`](config.md#advice) to turn it off. `session-advisor rules NAME` prints the text below.
[Benchmarks](benchmarks.md#rules) gives how often each one fires.
"""


def text() -> str:
    blocks = [_HEAD.rstrip()]
    for name in registry.RULES:
        paragraphs = registry.documentation(name)
        blocks += [f"## {name}", *(textwrap.fill(each, 120, break_on_hyphens=False) for each in paragraphs)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
