"""What carrying out a move comes to. These same values are sent to the plugin.

Each action has:
- a `tag`, which is its name in the plugin's protocol and its verb in `session-advisor do`;
- `text`, which a person would type to do the same without the plugin;
- `done`, which is said once it has been carried out.
"""

from typing import ClassVar, get_args

from msgspec import Struct

from advisor import words


class _Action(Struct, frozen=True, rename="camel"):
    pass


class Compact(_Action, frozen=True, tag="compact"):
    instructions: str

    done: ClassVar[str] = "Compacted."

    @property
    def text(self) -> str:
        return f"/compact {self.instructions}".strip()


class Handoff(_Action, frozen=True, tag="handoff"):
    session: str
    title: str  # the new session keeps it
    brief: str = ""  # laying it out is slow, so it is filled in only when the order is given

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

    row: str  # the uuid of that prompt's row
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

    send_by: float = 0  # after this time it would miss the cache, so it is not sent or retried
    prompt: str = "This only keeps the prompt cache warm. Answer with a full stop."

    done: ClassVar[str] = "Pinged the cache."

    @property
    def text(self) -> str:
        return "/btw reply with ok"


Action = Compact | Handoff | Clear | Rewind | Ping
ACTION_TYPES: tuple[type[Action], ...] = get_args(Action)


def verb(action_type: type[Action]) -> str:
    return str(action_type.__struct_config__.tag)


def type_of(stored_verb: str) -> type[Action] | None:
    return next((each for each in ACTION_TYPES if verb(each) == stored_verb), None)
