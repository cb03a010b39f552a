"""What passes between us and the mod. advisor/mod/hooks/protocol.ts is the other side."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

PROTOCOL = 1

Deed = Literal["compact", "handoff", "clear", "rewind", "warm"]
Count = Annotated[int, Meta(ge=0, le=10**10)]


class _Message(Struct, frozen=True, rename="camel"):
    pass


class Compact(_Message, frozen=True, tag="compact"):
    instructions: str


class Load(_Message, frozen=True, tag="load"):
    """Starts a new session, with a brief or with nothing."""

    brief: str | None


class Rewind(_Message, frozen=True, tag="rewind"):
    row: str  # the uuid of the first prompt to drop


class Ping(_Message, frozen=True, tag="ping"):
    prompt: str = "This only keeps the prompt cache warm. Do not think or use tools. Answer with a full stop."


class Consult(_Message, frozen=True, tag="consult"):
    """Has the mod ask for its schedule again."""


Action = Compact | Load | Rewind | Ping | Consult


class Label(_Message, frozen=True):
    """What we knew as we gave an order. It comes back in the answer, and holds no transcript text."""

    session: str
    deed: Deed | None  # None for a Consult
    format: int = 1
    model: str = ""
    fast: bool = False
    region: str = ""
    writes_for_an_hour: bool = False  # the client's figures do not give the tier
    cached: int = 0  # what a ping should read
    estimate_usd: float | None = None  # for the request that the order itself makes
    absence: float | None = None  # when the absence that it belongs to began


class Order(_Message, frozen=True):
    session: str
    prompt: str | None  # the client's id for the prompt that the session must still be on
    deadline: float
    action: Action
    answer_file: str
    label: Label


class Billed(Struct, frozen=True):
    """In the API's words."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0


class Answer(_Message, frozen=True):
    label: Label
    at: float
    refusal: str | None = None
    detail: str = ""
    usage: Billed | None = None
    successor: str | None = None  # the session that a Load began


class Heartbeat(_Message, frozen=True):
    at: float
    prompt: str | None


class Report(_Message, frozen=True):
    session: str
    transcript: str
    prompt: str | None = None
    status: str = "idle"  # or busy, waiting (for the user), or background (only subagents are at work)
    model: str = ""
    interrupted: bool = False
    expires_at: float | None = None
    cost_usd: float | None = None
    context: Any = None  # these two are as the client has them, so their shape may change
    limits: Any = None


class Consultation(_Message, frozen=True):
    protocol: int
    occasion: Literal["change", "wake", "prompt", "advise"]
    report: Report


class Band(_Message, frozen=True):
    start: float
    text: str | None


class Schedule(_Message, frozen=True):
    heartbeat_file: str
    order_file: str
    bands: list[Band] = field(default_factory=list)
    wake_at: float | None = None
    prompts_from: float | None = None  # from then on, the mod consults us about each typed prompt
    awaits_return: bool = False  # so it reports during a turn too


class Question(_Message, frozen=True):
    """Asked before a typed prompt is sent. The other texts are its choices."""

    text: str
    send: str
    keep: str
    hand_off: str | None = None
    order: Order | None = None


class Reply(_Message, frozen=True):
    schedule: Schedule | None = None  # None leaves the one that it has
    order: Order | None = None
    text: str | None = None
    question: Question | None = None
