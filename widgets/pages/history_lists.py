"""The lists of the history page: a session's prompts, and its largest items."""

import time
from collections.abc import Sequence
from typing import ClassVar

from textual.content import Content

from advisor import words
from advisor.history.report import cache_loss_causes
from advisor.history.report.item_costs import ItemCost
from advisor.history.report.prompt_costs import PromptCost
from advisor.widgets.chart import LOSS_STYLE
from advisor.widgets.panels.base import MUTED, STRONG, ends
from advisor.widgets.panels.insights import prompt_note, prompt_text

_ROOM_FOR_MORE_COLUMNS = 70


class Listing:
    title: ClassVar[str]
    order = ""  # This says how the entries are sorted.
    when_empty = "There are none."

    def __len__(self) -> int:
        raise NotImplementedError

    def line(self, position: int, width: int) -> Content:
        raise NotImplementedError

    def detail(self, position: int) -> Content:
        raise NotImplementedError


class Prompts(Listing):
    title = "prompts"

    def __init__(self, prompts: Sequence[PromptCost], by_cost: bool) -> None:
        self._prompts = prompts
        self.indexes = list(reversed(range(len(prompts))))
        self.order = "newest first"
        if by_cost:
            self.indexes.sort(key=lambda index: -prompts[index].priced_usd)
            self.order = "dearest first"

    def __len__(self) -> int:
        return len(self.indexes)

    def line(self, position: int, width: int) -> Content:
        prompt = self._prompts[self.indexes[position]]
        when = words.clock(prompt.at) if prompt.at else "--:--"
        start = Content.assemble((when, MUTED), (f"{words.usd(prompt.usd):>7} ", STRONG), prompt_text(prompt))
        end = prompt_note(prompt)
        if width >= _ROOM_FOR_MORE_COLUMNS:
            figures = f"{words.count(prompt.requests, 'request'):>14}{_signed(prompt.context_added):>7}"
            end += Content.styled(figures, MUTED)
        return ends(start, end, width)

    def detail(self, position: int) -> Content:
        prompt = self._prompts[self.indexes[position]]
        facts = [
            words.count(prompt.requests, "request"),
            f"context {words.tokens(prompt.context_before)} to {words.tokens(prompt.context_after)}",
        ]
        if prompt.subagents:
            facts.append(f"{words.count(prompt.subagents, 'subagent')} {words.usd(prompt.subagent_usd)}")
        if prompt.compaction_usd:
            facts.append(f"compacting {words.usd(prompt.compaction_usd)}")
        if prompt.other_usd:
            facts.append(f"pings and other calls {words.usd(prompt.other_usd)}")
        if prompt.is_inherited:
            facts.append("paid for by the session that this one was copied from")
        if prompt.at:
            facts.append(time.strftime("%a %d %b", time.localtime(prompt.at)))

        lines = [Content.assemble((words.usd(prompt.usd), STRONG), (f" · {' · '.join(facts)}", MUTED))]
        if prompt.cache_losses:
            cause = cache_loss_causes.meaning(prompt.cache_losses[0].cause)
            if len(prompt.cache_losses) > 1:
                cause = f"The cache was lost {len(prompt.cache_losses)} times"
            lines.append(Content.styled(f"{cause}, which added {words.usd(prompt.cache_loss_usd)}.", LOSS_STYLE))
        if prompt.loops:
            dearest = max(prompt.loops, key=lambda loop: loop.usd or 0)
            text = f"A {prompt.loop_note}: {words.one_line(dearest.label, 70)}"
            lines.append(Content.styled(text, LOSS_STYLE))
        lines.append(Content(prompt_text(prompt)))
        return Content("\n").join(lines)


class Items(Listing):
    title = "contents"

    def __init__(self, costs: Sequence[ItemCost] | None, home: str, by_size: bool) -> None:
        """`costs` is None until they have been counted."""
        self._costs = list(costs or ())
        self._home = home
        self.order = "dearest first"
        if by_size:
            self._costs.sort(key=lambda cost: -cost.item.size)
            self.order = "largest first"
        if costs is None:
            self.when_empty = "Counting…"

    def __len__(self) -> int:
        return len(self._costs)

    def line(self, position: int, width: int) -> Content:
        cost = self._costs[position]
        start = Content.assemble((f"{_about(cost.estimated_usd):>7} ", STRONG), cost.item.name(self._home, 200))
        figures = words.tokens(cost.item.size)
        if width >= _ROOM_FOR_MORE_COLUMNS:
            figures = f"carried by {words.count(cost.requests, 'request')}{figures:>7}"
        return ends(start, Content.styled(figures, MUTED), width)

    def detail(self, position: int) -> Content:
        cost = self._costs[position]
        where = "It is still in the context." if cost.is_in_context else "It has left the context."
        return Content.assemble(
            (_about(cost.estimated_usd), STRONG),
            (f" to carry {words.tokens(cost.item.size)} through {words.count(cost.requests, 'request')}. ", MUTED),
            (f"{where}\n", MUTED),
            cost.item.name(self._home, 200),
        )


def _signed(tokens: int | None) -> str:
    if tokens is None:
        return "?"
    sign = "-" if tokens < 0 else "+"
    return sign + words.tokens(abs(tokens))


def _about(usd: float | None) -> str:
    text = words.usd(usd)
    if usd is None or text.startswith("<"):
        return text
    return f"~{text}"
