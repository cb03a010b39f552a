"""The few findings with most at stake, and the latest receipt."""

from textual.content import Content

from advisor.advice import phrases
from advisor.advice.finding import Finding
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

_MARKS = {"cache-expiring": ("! ", f"bold {styles.WARNING}"), "cold-compact": ("! ", f"bold {styles.BAD}")}


def mark(finding: Finding) -> styles.Part:
    return _MARKS.get(finding.rule, ("• ", styles.MUTED))


class Findings(Panel):
    """Where room is short, the first gets its say and the others a line each."""

    def draw(self, view: View, width: int) -> list[Content]:
        items = [(each.message, mark(each)) for each in phrases.shown_findings(view.advice)]
        if receipt := self.frame.state.record.new_receipt:
            items.append((phrases.receipt(receipt), ("✓ ", styles.GOOD)))
        room = self.size.height if self.has_class("-fitted") else 99
        lines: list[Content] = []
        for index, (text, lead) in enumerate(items):
            if len(lines) < room:
                most = max(1 if index else min(room, 3), room - len(lines) - (len(items) - index - 1))
                lines += styles.prose(text, width, lead=lead, most=most)
        return lines

    def on_resize(self) -> None:
        self.show(self.frame)
