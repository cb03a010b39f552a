"""What passes between this program and the plugin. Times are in seconds.

`python -m scripts.plugin_protocol` writes the plugin's side, advisor/plugin/hooks/protocol.ts, from these types.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from advisor.claude.plugin_heartbeat import Pause, PauseCause, PingObstacle
from advisor.moves.actions import Action

PROTOCOL = 3

TokenCount = Annotated[int, Meta(ge=0, le=10**10)]
Trigger = Literal[
    "change",  # the session has changed
    "wake",  # a planned time has come
    "advise",  # /advise was typed, or one of its questions was answered
    "prompt",  # something that a person typed is about to be sent, perhaps to a cold cache
    "step",  # any other request is, or the turn has grown enough for a trim to pay
    "compaction",  # one is starting
    "reset",  # one has been made, and has begun a new session
    "cleared",  # a session is starting after a /clear
    "held",  # a typed prompt was held back where there is no box to put it in
    "brake",  # one of its counts has been reached
    "wait",  # a hook has to wait
]
Host = Literal["terminal", "desktop", "vscode"]


class _Message(Struct, frozen=True, rename="camel"):
    pass


class OrderRecord(_Message, frozen=True):
    """What we knew when we gave an order. It comes back in the answer, and holds no transcript text."""

    session: str
    verb: str | None = field(default=None, name="deed")
    format: int = 1
    model: str = ""
    fast: bool = False
    region: str = ""
    writes_for_an_hour: bool = False  # the client's token counts do not give the tier
    cached: int = 0  # what a ping should read
    estimate_usd: float | None = None  # for the request that the order itself makes
    reserved_usd: float | None = None  # held against the caps for this order's request; None if it does not count
    is_automatic: bool = False  # nobody asked for this one
    run: float | None = field(default=None, name="absence")  # when the keep-warm run that it belongs to began


class Order(_Message, frozen=True):
    session: str
    prompt: str | None  # the client's id for the prompt that the session must still be on
    deadline: float
    action: Action | None  # with None, the plugin only asks for its schedule again
    answer_file: str
    record: OrderRecord = field(name="label")
    last_row: str | None = None  # the uuid of the newest prompt that we priced, which this terminal must hold


class BilledTokens(Struct, frozen=True):
    """The field names are the API's."""

    input_tokens: TokenCount = 0
    output_tokens: TokenCount = 0
    cache_read_input_tokens: TokenCount = 0
    cache_creation_input_tokens: TokenCount = 0


class Answer(_Message, frozen=True):
    record: OrderRecord = field(name="label")
    at: float
    refusal: str | None = None
    detail: str = ""
    usage: BilledTokens | None = None
    model: str = ""  # the one that was billed
    successor: str | None = None  # the session that a clear or a handoff began


class ClientState(_Message, frozen=True):
    session: str
    transcript: str
    prompt: str | None = None
    status: str = "idle"  # or "busy", "waiting" (for the user), or "background" (only subagents are at work)
    model: str = ""  # the one that the next request will use
    ping_obstacle: PingObstacle | None = None
    expires_at: float | None = None
    cost_usd: float | None = None
    # How the latest turn stands. The status is also "busy" while a command runs, /advise included.
    turn: Literal["running", "finished", "interrupted", "failed"] = "finished"
    was_rejected: bool = False  # that turn failed because the API found its request invalid
    host: Host = "terminal"
    compact_window: int | None = None  # the window that this client compacts within
    outage: str | None = None  # why we could not be started for a ping, if that has just happened
    cleared_from: str | None = None  # the session before this one, if this one began with /clear
    # These two are passed on as the client has them, so their shape may change.
    context: Any = None
    limits: Any = None


class CompactionRequest(_Message, frozen=True):
    cause: Literal[
        "trim",  # an order, or an answer to one of our questions
        "compact",  # an order
        "automatic trim",
        "client",  # the user, or the client at its threshold
        "in advance",  # the client prepares a summary that it may use later
    ]
    is_automatic: bool  # as the client sees it
    rows: list[str]  # the uuids of the conversation's rows, oldest first
    blank_rows: list[str]  # those of Claude's that show neither text nor a call


class BrakeCheck(_Message, frozen=True):
    cause: PauseCause
    can_ask: bool = True
    agent: str | None = None  # for a loop, the subagent that repeats itself
    turn_usd: float = 0  # for a budget, the client's cost since the latest prompt
    agents: int = 0  # for a fan-out, those that are running or about to start
    tries: int = 1  # for a limit, how often the request has failed
    has_agreed: bool = False  # for a limit, the user has chosen to wait


class HookWait(_Message, frozen=True):
    file: str | None
    until: float | None


class PluginRequest(_Message, frozen=True):
    protocol: int
    trigger: Trigger
    state: ClientState
    compaction: CompactionRequest | None = None
    arguments: str = ""  # of /advise, as typed or as a menu's option gives them; or the prompt that was held
    cwd: str = ""
    brake: BrakeCheck | None = None
    wait: HookWait | None = None


class Band(_Message, frozen=True):
    """The line above the client's prompt, from a given time on."""

    start: float
    text: str | None


class BrakeSchedule(_Message, frozen=True):
    """When the plugin is to ask us."""

    turn_usd: float | None
    first_check_at_repeats: int | None  # of one call, with no edit between
    repeats_between_checks: int
    minds_limits: bool


class Schedule(_Message, frozen=True):
    session: str
    heartbeat_file: str
    order_file: str
    bands: list[Band] = field(default_factory=list)
    wake_at: float | None = None
    ping_at: float | None = None
    warm_until: float | None = None
    minds_cold_requests: bool = False  # the plugin then asks us before a request that may find the cache cold
    cold_from: float | None = None  # it holds until the next request
    awaits_return: bool = False  # the plugin then reports changes during a turn too
    no_idle_compaction_until: float | None = None
    joins_compactions: bool = False  # the plugin then asks us about the client's own compactions too
    tokens_between_checks: int | None = None  # whenever a turn has grown by this much, the plugin asks about a trim
    brake: BrakeSchedule | None = None


class MoveOption(_Message, frozen=True):
    label: str
    arguments: str | None  # for /advise; with None, the prompt is sent, and a trim comes just before its request


class PromptQuestion(_Message, frozen=True):
    """Asked before a typed prompt is sent. The user can send it, keep it in the box, or make a move first."""

    text: str
    send: str
    keep: str
    moves: list[MoveOption] = field(default_factory=list)


class MenuOption(_Message, frozen=True):
    label: str
    arguments: str | None  # choosing it runs /advise again with these; None does nothing


NO = MenuOption("No", None)


class Menu(_Message, frozen=True):
    """A question that /advise asks. The client allows up to four options, and lets the user type another answer."""

    text: str
    options: list[MenuOption]
    typed_prefix: str | None = None  # a typed answer follows this in the next arguments; with None it is ignored


class TrimEdits(_Message, frozen=True):
    dropped_rows: list[str]
    results: dict[str, str]  # by call id, the stub that replaces its output
    inputs: dict[str, Any]  # by call id, its new arguments
    merged_replies: list[list[str]]  # the rows of each reply that is rebuilt as one row
    updates: dict[str, str] = field(default_factory=dict)  # by row, Claude's progress updates, to go before it as text


class BrakeVerdict(_Message, frozen=True):
    """With nothing set, the work goes on."""

    note: str | None = None  # for Claude, after the tool results
    pause: Pause | None = None
    retry_at: float | None = None  # when to send a refused request again
    news: str | None = None  # for the user


class PluginResponse(_Message, frozen=True):
    schedule: Schedule | None = None  # with None, the plugin keeps the one that it has
    order: Order | None = None
    text: str | None = None
    question: PromptQuestion | None = None
    menu: Menu | None = None
    trims_first: bool = False  # before the request that is about to be sent
    trim: TrimEdits | None = None
    skips_summary: bool = False  # the one that the client would prepare in advance
    gives_prompt_back: bool = False  # the latest typed prompt goes back in the box
    appendix: str | None = None  # to follow a compaction's summary
    brief: str | None = None  # one that was waiting for this /clear
    brake: BrakeVerdict | None = None
