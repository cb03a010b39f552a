"""The panel that replaces the others in a strip or a very small pane: the state, the advice and every price."""

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from advisor import words
from advisor.advice import phrases, plan_phrases, turn_phrases
from advisor.advice.advice import Advice
from advisor.live import headlines
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.widgets.panels.base import MUTED, STRONG, Panel, Words, cache_style, flow
from advisor.widgets.panels.findings import notices

_WIDE = 100
_URGENCY_STYLES = {"none": "$text-success", "low": "$text-primary", "high": "$text-warning"}


class SmallPane(Panel):
    now: var[float] = var(0.0, init=False)
    selected: var[Move] = var(CONTINUE, init=False)
    notice: var[str] = var("", init=False)  # A toast would cover this panel, so its text is shown as a line.

    def compose(self) -> ComposeResult:
        self._state_line = Words(classes="rest")
        self._lines = Words()
        yield self._state_line
        yield self._lines

    def watch_now(self) -> None:
        if self.display and self.is_mounted and self.state.advice:
            self._show_state(self.state.advice)

    def watch_selected(self) -> None:
        self.watch_state()

    def watch_notice(self) -> None:
        self.watch_state()

    def on_resize(self) -> None:
        self.redraw()

    def show(self, advice: Advice) -> None:
        width = self.size.width
        if not self.display or not width:
            return
        self._show_state(advice)

        headline = headlines.of(self.state, advice)
        order = Content.assemble((headline.what, STRONG), headline.when).stylize(_URGENCY_STYLES[headline.urgency])
        lines = order.wrap(width)[:2]
        prices = flow(self._prices(advice), width)
        room = self.size.height - 1 - len(lines)
        if self.notice:
            lines += _fitted([Content.styled(self.notice, "$text-accent")], width, room)
            room = self.size.height - 1 - len(lines)
        remarks = _fitted(self._remarks(advice, headline.reason), width, room - len(prices))
        self._lines.say(Content("\n").join([*lines, *prices[:room], *remarks]))

    def _show_state(self, advice: Advice) -> None:
        inputs = advice.inputs
        cache = phrases.cache_of(advice, self.now).upper()
        if cache == "COMPACTED" and self.state.past.latest_reset == "trim":
            cache = "TRIMMED"
        expired_at = inputs.cache.expires_at
        if cache == "COLD" and expired_at and self.now - expired_at >= 60:
            cache += f" {words.span(self.now - expired_at)}"
        parts = [
            Content.styled(cache, f"bold {cache_style(advice)}"),
            Content.styled(phrases.context(inputs), STRONG),
        ]
        if inputs.cache.is_warm and not advice.kept_warm_until and advice.prices.cold_extra is not None:
            parts.append(Content(f"going cold adds {words.usd(advice.prices.cold_extra)}"))
        for use in advice.plan.limits.values():
            outlook = f" {plan_phrases.outlook(advice, use)}" if self.size.width >= _WIDE else ""
            parts.append(Content(f"{plan_phrases.short_name(use)} {use.used_percent:.0f}%{outlook}".rstrip()))
        if advice.spend.conversation_usd is not None:
            parts.append(Content(f"{words.usd(advice.spend.conversation_usd)} spent"))
        parts.append(Content.styled(advice.session.name, MUTED))
        self._state_line.say(flow(parts, self.size.width)[0])

    def _prices(self, advice: Advice) -> list[Content]:
        prices = []
        for move in MOVES:
            priced = advice.prices[move]
            if priced.unavailable and move is not self.selected:
                continue
            marker = "▶" if move is advice.recommendation.move else ""
            price = "-" if priced.unavailable else words.usd(priced.usd)
            entry = Content.assemble(f"{marker}{move.name} ", (price, STRONG))
            if move is self.selected:
                entry = entry.stylize("reverse")
            if move is self.selected and move.forgets and not priced.unavailable and self.size.width >= _WIDE:
                entry += Content.styled(f" {phrases.payoff(advice, move)}", MUTED)
            prices.append(entry)
        return prices

    def _remarks(self, advice: Advice, reason: str) -> list[Content]:
        """What else is worth saying, with the most important first."""
        problems = [words.problem(problem, 2 * self.size.width) for problem in self.state.problems[:1]]
        remarks = [Content.styled(f"! {problem}", "$text-warning") for problem in problems]
        remarks += [Content.styled(notice, "$text-warning") for notice in self.state.plugin.automatic.stop_notices]
        turn_cost = turn_phrases.in_one_line(advice)
        if turn_cost:
            remarks.append(Content.styled(f"{turn_cost}.", STRONG))
        workers = [Content(f"{row.name} {row.cost} {row.rate}".rstrip()) for row in turn_phrases.rows(advice)[1:]]
        if self.size.width >= _WIDE:
            remarks += flow(workers, self.size.width)[:1]
        if self.selected.forgets:
            remarks.append(Content.styled(f"Loses: {advice.loses(self.selected)}", MUTED))
        if reason:
            remarks.append(Content(reason))
        fullest = max(advice.plan.limits.values(), key=lambda use: use.used_percent, default=None)
        if fullest and fullest.shares:
            users = plan_phrases.users(advice, fullest, self.state.session_names)
            remarks.append(Content.styled(f"The {fullest.label} was used by {users}.", MUTED))
        return [*remarks, *(each for each in notices(self.state, advice) if each.plain[2:] != self.notice)]


def _fitted(paragraphs: list[Content], width: int, height: int) -> list[Content]:
    """The paragraphs as lines. If they do not all fit, the last line that does ends in an ellipsis."""
    lines: list[Content] = []
    for paragraph in paragraphs:
        wrapped = paragraph.wrap(width)
        room = height - len(lines)
        if room <= 0:
            break
        lines += wrapped[:room]
        if len(wrapped) > room:
            lines[-1] = lines[-1].rstrip().truncate(width - 1) + "…"
    return lines
