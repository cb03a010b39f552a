"""What must stay in sight: problems, other sessions at risk, and what the user has told us."""

from textual.content import Content

from advisor import words
from advisor.advice import phrases
from advisor.advice.view import View
from advisor.widgets import styles
from advisor.widgets.panels.base import Panel

_SHOWN_PROBLEMS = 2


class Notes(Panel):
    def draw(self, view: View, width: int) -> list[Content]:
        state, hints = self.frame.state, view.advice.inputs.hints
        facts = [
            "task done" if hints.done else "",
            "wrong path" if hints.wrong_path else "",
            f"away until {words.clock(hints.away_until)}" if hints.away_until else "",
            "brief armed" if state.armed else "",
        ]
        quiet = [
            phrases.plan_limits(view),
            "muted" if self.frame.muted else "",
            state.record.guard_note,
        ]
        parts = [(text, styles.CALM) for text in facts if text] + [(text, styles.MUTED) for text in quiet if text]
        return [
            *self.draw_without_session(width),
            *_flowed([*self._others(view, width), *map(styles.line, parts)], width),
        ]

    def draw_without_session(self, width: int) -> list[Content]:
        problems = self.frame.state.problems
        lines = [
            line
            for text in problems[:_SHOWN_PROBLEMS]
            for line in styles.prose(text, width, styles.WARNING, "! ", most=2)
        ]
        is_cut = len(problems) > _SHOWN_PROBLEMS or any(line.plain.endswith("…") for line in lines)
        return [*lines, styles.line(("? ", styles.KEY), ("shows all of it", styles.MUTED))] if is_cut else lines

    def _others(self, view: View, width: int) -> list[Content]:
        others = [row for row in self.frame.state.board if row.view.path != view.path]
        if not others:
            return []
        first, expiry = others[0], others[0].view.advice.inputs.cache.expires_at
        if first.is_warned and expiry:
            text = styles.line(styles.clipped(first.view.name, width - 16), f" expires {words.clock(expiry)}")
            text = text.stylize(styles.WARNING)
        else:
            at_risk = sum(row.at_risk_usd or 0 for row in others)
            stake = f", {words.usd(at_risk)} at risk" if at_risk else ""
            text = styles.line((words.count(len(others), "other session") + stake, styles.MUTED))
        return [styles.clipped(styles.line(("b ", styles.KEY), text), width)]


def _flowed(parts: list[Content], width: int) -> list[Content]:
    lines: list[Content] = []
    for part in parts:
        if lines and lines[-1].cell_length + 3 + part.cell_length <= width:
            lines[-1] = styles.line(lines[-1], (" · ", styles.MUTED), part)
        else:
            lines.append(part)
    return lines
