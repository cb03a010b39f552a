"""Reads a session's files and returns its advice, for commands and hooks that ask only once."""

from pathlib import Path

from msgspec.structs import replace

from advisor.advice import external_facts, user_choices
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.config import Setup
from advisor.session import reader
from advisor.session.reader import Reader


def advice_for(read: Reader, now: float, setup: Setup, has_plugin: bool = False, **assumed: object) -> Advice:
    """Advises on a session that has been read. Each value in `assumed` overrides the user's stored choice."""
    session = read.session
    overrides = {name: value for name, value in assumed.items() if value is not None}
    choices = replace(user_choices.load(session, now), **overrides)
    outside = external_facts.gather(session, now, setup)
    if has_plugin:  # The plugin itself is asking, and may not have written its first heartbeat yet.
        outside = replace(outside, has_plugin=True)
    return advise(session, now, setup, outside, choices, read.totals)


def quick_advice(path: Path, now: float, setup: Setup) -> Advice:
    """Advises without reading the subagents' files, so the advice shows no spend. Raises AdvisorError."""
    return advice_for(reader.read_for_advice(path, setup.price_table), now, setup)
