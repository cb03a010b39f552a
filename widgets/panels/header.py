"""The panel that names the session, and shows what its conversation has cost."""

import threading
from dataclasses import dataclass
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.message import Message

from advisor import words
from advisor.advice.advice import Advice
from advisor.config import Setup
from advisor.history import copied_history
from advisor.pricing.price_table import display_name
from advisor.widgets.panels.base import MUTED, STRONG, Panel, Words


@dataclass
class OriginalFound(Message):
    fork: Path
    original: str


class SessionHeader(Panel):
    _path: Path | None = None
    _original: str | None = None  # The session whose history the total includes.

    def compose(self) -> ComposeResult:
        self._session_name = Words(classes="rest")
        self._spent = Words(classes="end")
        self._branch_and_model = Words(classes="rest")
        at_list_prices = Words("at list prices", classes="end muted")
        yield HorizontalGroup(self._session_name, self._spent)
        yield HorizontalGroup(self._branch_and_model, at_list_prices, id="second-line")

    def show(self, advice: Advice) -> None:
        if advice.session.path != self._path:
            self._path = advice.session.path
            self._original = None
            self.call_after_refresh(self._start_search, advice.session.path)
        self._session_name.say((advice.session.name, STRONG))
        details = [words.clip(advice.session.branch, 24), display_name(advice.inputs.reading.model)]
        self._branch_and_model.say((" · ".join(detail for detail in details if detail), MUTED))
        spent = advice.spend.conversation_usd
        if spent is None:
            self._spent.say(("spend unknown", MUTED))
        elif self._original:
            self._spent.say((words.usd(spent), STRONG), (f" with {self._original[:8]}", MUTED))
        else:
            self._spent.say((words.usd(spent), STRONG), (" spent", MUTED))

    def _start_search(self, path: Path) -> None:
        if self.state.setup:
            threading.Thread(target=self._find_original, args=(path, self.state.setup), daemon=True).start()

    def _find_original(self, path: Path, setup: Setup) -> None:
        original = copied_history.original_of(path, setup)
        if original:
            self.post_message(OriginalFound(path, original))

    def on_original_found(self, message: OriginalFound) -> None:
        if message.fork == self._path:
            self._original = message.original
            self.redraw()
