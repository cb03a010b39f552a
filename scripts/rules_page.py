"""Writes docs/rules.md from the rules' docstrings: python -m scripts.rules_page"""

from advisor.rules import registry
from scripts.environment import ROOT

PAGE = ROOT / "docs/rules.md"
_HEAD = """\
# Rules

<!-- Written by `python -m scripts.rules_page` from the docstrings in rules/. Edit those. -->

A rule reports a finding, and some also propose a move. [Costs](costs.md#choosing) says how one becomes the
recommendation. `session-advisor rules NAME` gives a rule's evidence, what to do, and when it is wrong.

In the app's Findings page, `d` hides a finding for the session, which changes neither the recommendation nor an alarm.
To turn a rule off, name it in [`disabled_rules`](config.md).

| Rule | Finds that |
| --- | --- |
"""


def text() -> str:
    rows = [f"| `{name}` | {registry.documentation(name)[0]} |\n" for name in registry.RULES]
    return _HEAD + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
