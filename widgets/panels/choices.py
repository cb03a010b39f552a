"""A list of entries that each take several lines."""

from collections.abc import Sequence
from typing import Generic

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from advisor.widgets.panels.base import Key


class Choices(OptionList, Generic[Key]):
    """A list whose highlight follows an entry's key as entries move. One click highlights, and a second selects."""

    BINDINGS = [Binding("j", "cursor_down", "Down", show=False), Binding("k", "cursor_up", "Up", show=False)]
    _entries: Sequence[tuple[Key, Content]] = ()

    def on_click(self, event: events.Click) -> None:
        clicked = event.style.meta.get("option")
        if clicked is not None and clicked != self.highlighted:
            event.prevent_default()
            self.highlighted = clicked

    @property
    def chosen(self) -> Key | None:
        if self.highlighted is None:
            return None
        key, _ = self._entries[self.highlighted]
        return key

    def offer(self, entries: Sequence[tuple[Key, Content]], first: Key | None = None) -> None:
        """Shows the entries, and highlights the one with the key `first` unless the user's choice is still listed."""
        before = self._entries
        chosen = self.chosen
        self._entries = entries
        keys = [key for key, _ in entries]
        if keys == [key for key, _ in before]:
            for index, (_, content) in enumerate(entries):
                _, old_content = before[index]
                if not content.is_same(old_content):
                    self.replace_option_prompt_at_index(index, content)
            return

        self.set_options([content for _, content in entries])
        if chosen is not None and chosen in keys:
            self.highlighted = keys.index(chosen)
        elif first is not None and first in keys:
            self.highlighted = keys.index(first)
        elif keys:
            self.highlighted = 0
        else:
            self.highlighted = None
