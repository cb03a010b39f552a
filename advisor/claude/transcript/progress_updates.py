"""Tells progress updates from reasoning. The newest models write both as thinking blocks.

A request with `display: "updates"` gets no reasoning back, so every thinking block of its reply that has text is a
note to the user. Under any other display, or an unknown one, thinking is reasoning and is never quoted.
"""

from advisor.claude.transcript.fields import dig

_UPDATES = "updates"


def are_asked_for(params: object) -> bool:
    """Whether a logged request with these parameters asks for progress updates."""
    return dig(params, "thinking", "display") == _UPDATES


def are_in_reply(display: object, request: object, asking_request: str | None) -> bool:
    """Whether a reply's thinking is progress updates.

    `display` and `request` are what the reply's row names. A row that names no display goes by its request's:
    `asking_request` is the id of the latest request, if that asked for updates.
    """
    if display is not None:
        return display == _UPDATES
    return asking_request is not None and request in (None, asking_request)
