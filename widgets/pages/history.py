"""The page that shows where one session's money went: a chart, and under it the prompts or the largest items."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from advisor import words
from advisor.history.report.item_costs import ItemCost
from advisor.live.app_state import AppState
from advisor.live.history import SessionHistory
from advisor.moves.move import RewindTarget
from advisor.widgets import chart
from advisor.widgets.messages import ItemCostsWanted
from advisor.widgets.pages.base import SidePage, close
from advisor.widgets.pages.history_lists import Items, Listing, Prompts
from advisor.widgets.pages.rewind import request_rewind
from advisor.widgets.panels.base import MUTED, STRONG, Words, ends
from advisor.widgets.panels.line_list import LineList


@dataclass
class ItemsCounted(Message):
    costs: tuple[ItemCost, ...]


class Chart(Widget):
    history: reactive[SessionHistory] = reactive(SessionHistory())
    selected: reactive[int | None] = reactive(None)

    def render(self) -> Content:
        width, height = self.size
        lines = chart.draw(self.history, width, height - 1, self.selected)
        if not lines:
            return Content()
        return Content("\n").join([chart.title(self.history, width), *lines])


class HistoryPage(SidePage):
    """Shows the followed session as it grows, or else `other`, the history of any session as it was read."""

    VERTICAL_BREAKPOINTS = [(0, "-strip"), (12, "-short"), (22, "-tall")]
    AUTO_FOCUS = "LineList"
    BINDINGS = [
        Binding("s", "sort", "Sort"),
        Binding("tab", "switch_list(1)", "Next list", priority=True),
        Binding("right", "switch_list(1)", "Next list", show=False, priority=True),
        Binding("left,shift+tab", "switch_list(-1)", "Previous list", show=False, priority=True),
        Binding("r,enter", "rewind", "Rewind", key_display="r"),
    ]

    def __init__(self, state: AppState, now: float, other: SessionHistory | None = None) -> None:
        super().__init__(state, now)
        self._other = other
        self._kinds: list[type[Listing]] = [Prompts, Items]
        self._kind: type[Listing] = Prompts
        self._is_resorted = False
        self._item_costs = other.items if other else None
        self._listing: Listing = Prompts((), by_cost=False)
        self._listed_history: SessionHistory | None = None

    @property
    def _history(self) -> SessionHistory:
        return self._other or self.state.history

    def body(self) -> ComposeResult:
        self._heading = Words(classes="rest")
        self._chart = Chart()
        self._tabs = Words(id="tabs", classes="rest")
        self._list = LineList(lambda position, width: self._listing.line(position, width))
        self._detail = Words(id="detail")
        yield from (self._heading, self._chart, self._tabs, self._list, self._detail)

    def on_resize(self) -> None:
        self._show_heading()

    def redraw(self) -> None:
        if self._history is self._listed_history:
            return
        self._listed_history = self._history
        self._chart.history = self._history
        self._relist(keep_place=True)

    def _relist(self, keep_place: bool) -> None:
        prompt_index = self._prompt_index()
        cursor = self._list.cursor if keep_place else 0
        history = self._history
        if self._kind is Prompts:
            self._listing = Prompts(history.prompts, by_cost=self._is_resorted)
            if keep_place and prompt_index in self._listing.indexes:
                cursor = self._listing.indexes.index(prompt_index)
        else:
            self._listing = Items(self._item_costs, history.home, by_size=self._is_resorted)
        self._list.show_entries(len(self._listing), cursor)
        self._show_heading()

    def _show_heading(self) -> None:
        history = self._history
        width = self.size.width - 2
        prompts = words.count(sum(1 for prompt in history.prompts if prompt.text), "prompt")
        total = Content.assemble((words.usd(history.usd), STRONG), (f" in {prompts}", MUTED))
        self._heading.say(ends(Content.styled(history.name, STRONG), total, width))

        tabs = []
        for index, kind in enumerate(self._kinds):
            style = f"@click=screen.show_list({index})"
            if kind is self._kind:
                style = "bold underline $text-primary"
            tabs.append(Content.styled(kind.title, style))
        self._tabs.say(ends(Content("  ").join(tabs), Content.styled(self._listing.order, MUTED), width))

    def on_line_list_moved(self) -> None:
        self._chart.selected = self._prompt_index()
        self.refresh_bindings()
        if not len(self._listing):
            self._detail.say((self._listing.when_empty, MUTED))
            return
        offer = ""
        target = self._rewind_target()
        if target:
            offer = f"r rewinds to before it, for {words.usd(target.usd)}.\n"
        self._detail.say((offer, "$text-primary"), self._listing.detail(self._list.cursor))

    def on_items_counted(self, message: ItemsCounted) -> None:
        self._item_costs = message.costs
        self._relist(keep_place=True)

    def _prompt_index(self) -> int | None:
        if isinstance(self._listing, Prompts) and len(self._listing):
            return self._listing.indexes[self._list.cursor]
        return None

    def _rewind_target(self) -> RewindTarget | None:
        index = self._prompt_index()
        if self._other or self.advice is None or index is None or self._listed_history is None:
            return None
        turn_id = self._listed_history.prompts[index].turn_id
        for target in self.advice.targets:
            if target.id == turn_id:
                return target
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "rewind":
            return self._rewind_target() is not None
        return True

    def action_sort(self) -> None:
        self._is_resorted = not self._is_resorted
        self._relist(keep_place=False)

    def action_switch_list(self, step: int) -> None:
        self.action_show_list((self._kinds.index(self._kind) + step) % len(self._kinds))

    def action_show_list(self, index: int) -> None:
        self._kind = self._kinds[index]
        self._is_resorted = False
        if self._kind is Items and self._other is None:
            self.post_message(ItemCostsWanted(lambda costs: self.post_message(ItemsCounted(costs))))
        self._relist(keep_place=False)

    def action_rewind(self) -> None:
        advice = self.advice
        target = self._rewind_target()
        if advice is None or target is None or not close(self):
            return
        request_rewind(self.app, advice, target)


PAGE = HistoryPage
