"""A list of entries that each take several lines."""

from collections.abc import Sequence
from typing import Generic

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from advisor.widgets.panels.base import Key


class Choices(OptionList, Generic[Key]):
    """The highlight stays with its key while the entries change and move. A click moves it, and a second selects."""

    BINDINGS = [Binding("j", "cursor_down", "Down", show=False), Binding("k", "cursor_up", "Up", show=False)]
    _entries: Sequence[tuple[Key, Content]] = ()

    def on_click(self, event: events.Click) -> None:
        clicked = event.style.meta.get("option")
        if clicked is not None and clicked != self.highlighted:
            event.prevent_default()
            self.highlighted = clicked

    @property
    def chosen(self) -> Key | None:
        return None if self.highlighted is None else self._entries[self.highlighted][0]

    def offer(self, entries: Sequence[tuple[Key, Content]], first: Key | None = None) -> None:
        keys, before, chosen = [key for key, _ in entries], self._entries, self.chosen
        self._entries = entries
        if keys == [key for key, _ in before]:
            for index, ((_, new), (_, old)) in enumerate(zip(entries, before, strict=True)):
                if not new.is_same(old):
                    self.replace_option_prompt_at_index(index, new)
            return
        self.set_options([content for _, content in entries])
        wanted = next((key for key in (chosen, first) if key in keys), None)
        self.highlighted = keys.index(wanted) if wanted is not None else 0 if keys else None
