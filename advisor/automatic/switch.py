"""Pauses and resumes all that is automatic in one session, for the app's key and for /advise off and on."""

import time

from advisor.automatic import modes
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.plugin_link import orders


def turn(is_on: bool, session_id: str, setup: Setup) -> str:
    """Says what now holds. Raises AdvisorError if no mode is set up, or OSError."""
    if not modes.is_any_on(setup.config):
        raise AdvisorError("Nothing automatic is set up. `session-advisor install` offers it.")
    if is_on:
        modes.resume(session_id, time.time())
    else:
        modes.pause(session_id)
    orders.tell_of_change(session_id)
    if is_on:
        return "The automatic modes are on."
    return "Nothing automatic runs in this session, and the brake is off. /advise on resumes them."
