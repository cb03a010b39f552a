"""The panel that describes the selected move: its range of cost, when it repays itself, and what it loses."""

from textual.app import ComposeResult
from textual.content import Content
from textual.reactive import var

from advisor import words
from advisor.advice import phrases, plan_phrases
from advisor.advice.advice import Advice
from advisor.live import headlines
from advisor.moves.actions import Rewind
from advisor.moves.carry_on import CONTINUE
from advisor.moves.move import Move
from advisor.widgets.panels.base import MUTED, STRONG, Panel, Words


class MoveSummary(Panel):
    selected: var[Move] = var(CONTINUE, init=False)

    def compose(self) -> ComposeResult:
        self._text = Words()
        yield self._text

    def watch_selected(self) -> None:
        self.watch_state()

    def on_show(self) -> None:
        self.redraw()

    def show(self, advice: Advice) -> None:
        if not self.is_on_screen:
            return
        is_on_the_card = bool(self.selected.forgets) and self.selected is headlines.of(self.state, advice).move
        lines = []
        for label, text in _facts(advice, self.selected, is_on_the_card).items():
            if text:
                lines.append(Content.assemble((f"{label}: ", MUTED), text))
        self._text.say((self.selected.name.upper(), STRONG), "\n", Content("\n").join(lines))


def _facts(advice: Advice, move: Move, is_on_the_card: bool) -> dict[str, str]:
    """The lines of a move's summary, by label. They do not repeat the loss that the recommendation's card names."""
    priced = advice.prices[move]
    if priced.unavailable:
        return {"Not now": priced.unavailable}
    facts = {}
    if isinstance(priced.action, Rewind):
        facts["Goes back to before"] = f'"{priced.action.prompt}"'
    if priced.usd is not None:
        facts["Costs now"] = words.usd(priced.usd)
        low = words.usd(priced.usd_low)
        high = words.usd(priced.usd_high)
        if low != high:
            facts["Costs now"] += f", likely {low} to {high}"
        facts["On your plan"] = plan_phrases.share(advice, move)
        if advice.inputs.cache.is_warm:
            facts["Once cold"] = words.usd(priced.usd_cold)
        else:
            facts["If it were warm"] = words.usd(priced.usd_warm)
        if move is not CONTINUE:
            facts["In return"] = f"it {phrases.payoff(advice, move)}"
    if is_on_the_card:
        facts["Note"] = advice.loses(move).removeprefix(move.loses).strip()
    else:
        facts["Loses"] = advice.loses(move)
    facts["Afterwards"] = advice.recovery(move)
    return facts
