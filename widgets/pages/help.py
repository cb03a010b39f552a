"""The help page. It shows any problems in full, lists every key as a link, and explains the app's terms."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from advisor import words
from advisor.widgets.keys import COMMANDS, KEYS, is_listed
from advisor.widgets.pages.base import Sheet, SidePage, close
from advisor.widgets.panels.base import STRONG, Words

_KEY_STYLE = "bold $text-primary"
_TERMS = {
    "cost now": "the move, and sending your next prompt after it",
    "repaid in": "the requests after which it has cost less than continuing, or else what it saves on the next prompt",
    "size": "the tokens that each request carries afterwards",
    "request": "one call to the model; a prompt takes one for each round of tool calls",
    "trim": "keeps everything that was said, and moves old tool output to files",
    "compact": "keeps a summary that Claude writes; the plugin adds your own messages",
    "handoff": "a new session that starts from a brief of what was said here, without tool output",
    "~": "an estimate",
    "cold": "the next request pays to cache the whole conversation again; nothing is lost",
    "brake": "pauses a loop or a dear turn until you press g to go on, t to trim and go on, or x to stop",
    "guard": "a hook that stops a cold /compact once; `session-advisor install` adds it",
    "plugin": "lets one key carry out a move, which is otherwise copied; `session-advisor install` offers it",
    "automatic": "trims before a cold request and pings within your caps; `session-advisor install` offers it",
}


class HelpPage(SidePage):
    BINDINGS = [Binding("question_mark", "back", "Back", show=False)]

    def body(self) -> ComposeResult:
        self._problems = Words(id="problems")

        key_lines = [Content.assemble(("↑ ↓   ", _KEY_STYLE), "select a move")]
        for key in KEYS:
            if not is_listed(key.action, self.advice):
                continue
            line = Content.assemble((f"{self.app.get_key_display(key):<6}", _KEY_STYLE), key.tooltip)
            key_lines.append(_link(line, key.action))
        key_lines.append(Content.assemble(("\n^p    ", _KEY_STYLE), "the palette, which has the rest:"))
        for command in COMMANDS:
            if not is_listed(command.action, self.advice):
                continue
            line = Content.assemble((f"{command.name}: ", STRONG), command.explanation)
            key_lines.append(_link(line, command.action))
        keys = Words(id="keys")
        keys.say(Content("\n").join(key_lines))

        term_lines = [Content.assemble((f"{term}: ", STRONG), meaning) for term, meaning in _TERMS.items()]
        terms = Words()
        terms.say(Content("\n").join(term_lines))

        yield Sheet(self._problems, keys, terms, Words(words.API_EQUIVALENT, classes="muted"))

    def redraw(self) -> None:
        self._problems.say("\n".join(f"! {problem}" for problem in self.state.problems))

    def action_run(self, action: str) -> None:
        if close(self):
            self.app.screen.call_later(self.app.screen.run_action, action)


def _link(line: Content, action: str) -> Content:
    return line.stylize(f"@click=screen.run({action!r})")


PAGE = HelpPage
