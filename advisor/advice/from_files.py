"""From files to advice, for front ends that ask once."""

from pathlib import Path

from msgspec.structs import replace

from advisor.advice import external_facts, user_choices
from advisor.advice.advice import Advice
from advisor.advice.engine import advise
from advisor.config import Setup
from advisor.session import reader
from advisor.session.reader import Reader


def advice_for(read: Reader, now: float, setup: Setup, **assumed: object) -> Advice:
    """`assumed` overrides some of the user's stored hints."""
    session = read.session
    told = replace(
        user_choices.load(session, now), **{name: value for name, value in assumed.items() if value is not None}
    )
    return advise(session, now, setup, external_facts.gather(session, now, setup), told, read.totals)


def quick_advice(path: Path, now: float, setup: Setup) -> Advice:
    """Raises AdvisorError. It skips the subagents' files, so the advice has no spend."""
    return advice_for(reader.read_for_advice(path, setup.price_table), now, setup)
