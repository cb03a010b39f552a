"""Writes docs/rules.md from the rules' docstrings: python -m scripts.rules_page"""

import textwrap

from advisor.rules import registry
from scripts.environment import ROOT

PAGE = ROOT / "docs/rules.md"
_HEAD = """\
# Rules

<!-- Written by `python -m scripts.rules_page` from the docstrings in rules/. Edit those. -->

A rule reports a finding, and some also propose a move. [Costs](costs.md#choosing) explains how one proposal becomes the
recommendation, and [Benchmarks](benchmarks.md#rules) gives how often each rule fires.

In the app, `f` lists the findings, and `d` there hides one for the session. That changes neither the recommendation nor
an alarm. To turn a rule off, name it in [`disabled_rules`](config.md#advice). `session-advisor rules NAME` prints the
text below.
"""


def text() -> str:
    blocks = [_HEAD.rstrip()]
    for name in registry.RULES:
        blocks.append(f"## {name}")
        for paragraph in registry.documentation(name):
            blocks.append(textwrap.fill(paragraph, 120, break_on_hyphens=False))
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
