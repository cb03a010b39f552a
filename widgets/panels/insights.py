"""The panel that fills spare room with the chart, the dearest prompts and what fills the context."""

from textual.content import Content

from advisor import words
from advisor.advice.advice import Advice
from advisor.history.report.prompt_costs import PromptCost
from advisor.live.history import SessionHistory
from advisor.widgets import chart
from advisor.widgets.panels.base import MUTED, STRONG, Panel, ends

_LEAST_CHART = 10  # The chart gets this many rows before either list gets any.
_MOST_CHART = 22
_LEAST_LIST = 5  # A list needs a blank row, its title and three entries.
_MOST_KINDS = 5
_KIND_WIDTH = 13
_DELAY_SECONDS = 0.15  # The chart takes as long to draw as the rest of the screen, so the advice is drawn first.


def prompt_note(prompt: PromptCost) -> Content:
    """The main thing that sets a prompt apart, in a word or two."""
    if prompt.loops:
        return Content.styled("loop", chart.LOSS_STYLE)
    if prompt.cache_losses:
        return Content.styled(f"{chart.LOSS_MARK} cache lost", chart.LOSS_STYLE)
    if prompt.resets:
        return Content.styled(f"{chart.RESET_MARK} {prompt.resets[-1]}", chart.RESET_STYLE)
    if prompt.subagents:
        return Content.styled(words.count(prompt.subagents, "agent"), MUTED)
    if prompt.is_rewound:
        return Content.styled("rewound", MUTED)
    return Content()


def prompt_text(prompt: PromptCost) -> str:
    return prompt.text or "(before the first prompt)"


class Insights(Panel):
    DEFAULT_CSS = "Insights { text-wrap: nowrap; }"
    _drawn_for: object = None

    def show(self, advice: Advice) -> None:
        depends_on = (self.state.history, advice.facts.contents.by_kind)
        if depends_on != self._drawn_for:
            self._drawn_for = depends_on
            self.set_timer(_DELAY_SECONDS, self.refresh)

    def render(self) -> Content:
        advice = self.state.advice
        history = self.state.history
        if advice is None:
            return Content()
        width, height = self.size
        spare = height - _LEAST_CHART

        contents = []
        if spare >= 2 * _LEAST_LIST:
            contents = _contents(advice, width)[: spare - _LEAST_LIST]
        spare -= len(contents)
        dearest = []
        if spare >= _LEAST_LIST:
            rows = max(_LEAST_LIST, spare // 2, spare + _LEAST_CHART - _MOST_CHART)
            dearest = _dearest(history, width, rows - 2)
        chart_height = min(_MOST_CHART, height - len(contents) - len(dearest))
        return Content("\n").join([*_chart(history, width, chart_height), *dearest, *contents])

    async def on_click(self) -> None:
        await self.run_action("screen.open('history')")


def _chart(history: SessionHistory, width: int, height: int) -> list[Content]:
    lines = chart.draw(history, width, height - 1)
    if not lines:
        return []
    return [chart.title(history, width), *lines]


def _dearest(history: SessionHistory, width: int, most: int) -> list[Content]:
    prompts = sorted((each for each in history.prompts if each.priced_usd), key=lambda each: -each.priced_usd)
    if not prompts:
        return []
    lines = [Content(), Content.styled("dearest prompts", MUTED)]
    for prompt in prompts[:most]:
        start = Content.assemble((f"{words.usd(prompt.usd):>6}  ", STRONG), prompt_text(prompt))
        lines.append(ends(start, prompt_note(prompt), width))
    return lines


def _contents(advice: Advice, width: int) -> list[Content]:
    kinds = sorted((each for each in advice.facts.contents.by_kind if each[1] > 0), key=lambda each: -each[1])
    if not kinds:
        return []
    _, largest = kinds[0]
    longest_bar = width - _KIND_WIDTH - 6
    lines = [Content(), Content.styled("what fills the context", MUTED)]
    for kind, size in kinds[:_MOST_KINDS]:
        bar = "━" * round(longest_bar * size / largest) or "╸"
        lines.append(Content.assemble(f"{kind:<{_KIND_WIDTH}}{words.tokens(size):>5} ", (bar, "$text-primary")))
    return lines
