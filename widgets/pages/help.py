"""The help page. It shows any problems in full, lists every key as a link, and explains the app's terms."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.widgets.pages.base import Sheet, SidePage, close
from advisor.widgets.pages.overview import KEYS
from advisor.widgets.panels.base import STRONG, Words

_KEY_STYLE = "bold $text-primary"
_TERMS = {
    "cost now": "the move, and sending your next prompt after it",
    "saves": "against continuing, over the requests stated under the table",
    "context": "the tokens that each request carries afterwards",
    "request": "one call to the model; a prompt takes one for each round of tool calls",
    "handoff": "a new session that starts from what was said here, without tool output; /resume undoes it",
    "~": "an estimate",
    "cold": "the next request pays to cache the whole conversation again; nothing is lost",
    "guard": "a hook that stops a cold /compact once; `session-advisor install` adds it",
    "plugin": "lets one key carry out a move, which is otherwise copied; `session-advisor install --plugin` adds it",
}


class HelpPage(SidePage):
    BINDINGS = [Binding("question_mark", "back", "Back", show=False), Binding("k", "key_panel", "Key panel")]

    def body(self) -> ComposeResult:
        self._problems = Words(id="problems")

        key_lines = [Content.assemble(("↑ ↓   ", _KEY_STYLE), "select a move")]
        for index, key in enumerate(KEYS):
            line = Content.assemble((f"{self.app.get_key_display(key):<6}", _KEY_STYLE), key.tooltip)
            key_lines.append(line.stylize(f"@click=screen.run({index})"))
        keys = Words(id="keys")
        keys.say(Content("\n").join(key_lines))

        term_lines = [Content.assemble((f"{term}: ", STRONG), meaning) for term, meaning in _TERMS.items()]
        terms = Words()
        terms.say(Content("\n").join(term_lines))

        yield Sheet(self._problems, keys, terms, Words(words.API_EQUIVALENT, classes="muted"))

    def redraw(self) -> None:
        self._problems.say("\n".join(f"! {problem}" for problem in self.state.problems))

    def action_run(self, index: int) -> None:
        self._back_then(KEYS[index].action)

    def action_key_panel(self) -> None:
        self._back_then("app.toggle_key_panel")

    def _back_then(self, action: str) -> None:
        if close(self):
            self.app.screen.call_later(self.app.screen.run_action, action)


PAGE = HelpPage
