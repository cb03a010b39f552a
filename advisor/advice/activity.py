"""What Claude Code is doing: working, waiting for the user, or idle."""

from typing import Literal

from msgspec import Struct

from advisor.pricing.inputs import ExternalFacts, PricingInputs

Activity = Literal["working", "waiting", "idle"]

# After this many seconds with no request, an unfinished turn counts as abandoned.
LONGEST_SILENCE = 2 * 3600

# What the client waits for while the user has a menu open, such as /model, /rewind or /btw.
MENU = "dialog open"

_BY_STATUS: dict[str, Activity] = {"busy": "working", "shell": "working", "waiting": "waiting", "idle": "idle"}


class Wait(Struct, frozen=True):
    """What Claude Code is waiting for, in words."""

    label: str  # The label is a few words, for a table or a title.
    statement: str  # The statement is a sentence without its full stop.
    needs_answer: bool = True  # A menu needs no answer, because the user opened it and may simply close it.


_WAITS = {
    "permission prompt": Wait("needs permission", "Claude needs your permission"),
    "input needed": Wait("needs an answer", "Claude has asked you a question"),
    "goal proposal": Wait("needs an answer", "Claude has proposed a goal"),
    "sandbox request": Wait("needs permission", "The sandbox needs your permission"),
    "worker request": Wait("needs permission", "A worker needs your permission"),
    MENU: Wait("menu open", "Claude Code has a menu open", needs_answer=False),
}
_OTHER_WAIT = Wait("waiting for you", "Claude Code needs your attention")


def activity_of(outside: ExternalFacts) -> Activity | None:
    """The activity that Claude Code itself reports, if it reports one.

    The transcript is not used, because there an open permission prompt looks just like a running tool.
    """
    return _BY_STATUS.get(outside.client_status or "")


def wait_of(outside: ExternalFacts) -> Wait | None:
    if activity_of(outside) != "waiting":
        return None
    return _WAITS.get(outside.waiting_for or "", _OTHER_WAIT)


def is_mid_turn(inputs: PricingInputs, outside: ExternalFacts) -> bool:
    """Whether Claude has work in hand, even if that work is held up by a question."""
    wait = wait_of(outside)
    if wait and wait.needs_answer:
        return True
    # An idle status does not end the turn, because the client writes the turn's last rows a little later.
    if not inputs.reading.busy:
        return False
    silence = inputs.now - (inputs.reading.touched or inputs.now)
    return silence < LONGEST_SILENCE
