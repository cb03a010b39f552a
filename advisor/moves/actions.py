"""The actions that carry out the moves. The plugin receives these same values.

Each action has:
- a `tag`, which is its name in the plugin's protocol and its verb in `session-advisor do`;
- `text`, which a person would type to do the same without the plugin;
- `done`, which is said once the action has been carried out.
"""

from typing import ClassVar, get_args

from msgspec import Struct

from advisor import words

# The plugin starts a trim as a /compact with these instructions, which its own hook then answers.
TRIM_INSTRUCTIONS = "(a trim by session-advisor, with no summary)"


class _Action(Struct, frozen=True, rename="camel"):
    pass


class Trim(_Action, frozen=True, tag="trim"):
    done: ClassVar[str] = "Trimmed."

    @property
    def text(self) -> str:
        return "/advise trim"


class Compact(_Action, frozen=True, tag="compact"):
    instructions: str

    done: ClassVar[str] = "Compacted."

    @property
    def text(self) -> str:
        return f"/compact {self.instructions}".strip()


class Handoff(_Action, frozen=True, tag="handoff"):
    session: str
    # The title and the brief are filled in only when the order is given, because writing the brief is slow.
    title: str = ""  # The new session keeps the old session's title.
    brief: str = ""

    done: ClassVar[str] = "Handed off: the new session starts from the brief."

    @property
    def text(self) -> str:
        return f"session-advisor handoff {words.shell_word(self.session)} --arm"


class Clear(_Action, frozen=True, tag="clear"):
    done: ClassVar[str] = "Cleared."

    @property
    def text(self) -> str:
        return "/clear"


class Rewind(_Action, frozen=True, tag="rewind"):
    """Goes back to just before a prompt."""

    row: str  # The uuid of the transcript row that holds the prompt.
    prompt: str
    prompts_dropped: int
    # Where this is set, the plugin only opens Claude Code's own rewind menu, and shows this text.
    menu_advice: str | None = None

    done: ClassVar[str] = "Rewound."

    @property
    def text(self) -> str:
        return "/rewind"


class Ping(_Action, frozen=True, tag="warm"):
    """Reads the conversation from the cache, which starts the cache's lifetime again."""

    send_by: float = 0  # After this time the ping would miss the cache, so it is not sent or retried.
    prompt: str = "This only keeps the prompt cache warm. Answer with a full stop."

    done: ClassVar[str] = "Pinged the cache."

    @property
    def text(self) -> str:
        return "/btw reply with ok"


class Undo(_Action, frozen=True, tag="undo"):
    """Resumes a session that holds the earlier conversation. It has no price to compare, so it belongs to no move."""

    session: str

    done: ClassVar[str] = "Undone."

    @property
    def text(self) -> str:
        return f"/resume {words.shell_word(self.session)}"


Action = Trim | Compact | Handoff | Clear | Rewind | Ping | Undo
ACTION_TYPES: tuple[type[Action], ...] = get_args(Action)


def verb(action_type: type[Action]) -> str:
    return str(action_type.__struct_config__.tag)


def type_of(stored_verb: str) -> type[Action] | None:
    for action_type in ACTION_TYPES:
        if verb(action_type) == stored_verb:
            return action_type
    return None
