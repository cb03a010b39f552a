"""Names that tell running sessions apart, for lists and notifications."""

from collections.abc import Sequence

from advisor import words
from advisor.advice.advice import Advice


def of(sessions: Sequence[Advice]) -> dict[str, str]:
    """A distinct name for each session, by session id. Sessions that share a title get a detail in front of it."""
    names_by_id = {}
    for advice in sessions:
        name = advice.session.name
        namesakes = [
            other for other in sessions if other.session.id != advice.session.id and other.session.name == name
        ]
        if namesakes:
            name = f"{_distinguishing_detail(advice, namesakes)}: {name}"
        names_by_id[advice.session.id] = name
    return names_by_id


def _distinguishing_detail(advice: Advice, namesakes: list[Advice]) -> str:
    others = [_details(other) for other in namesakes]
    for index, detail in enumerate(_details(advice)):
        if detail and all(other[index] != detail for other in others):
            return detail
    return words.one_line(advice.session.id[:8])


def _details(advice: Advice) -> list[str]:
    """The details that can tell two sessions apart, with the most helpful first."""
    session = advice.session
    latest_prompt = ""
    if advice.targets:
        latest_prompt = words.clip(advice.targets[-1].prompt, 20)
    last_active = ""
    if session.last_activity:
        last_active = words.clock(session.last_activity)
    return [session.branch, words.file_name(session.home), latest_prompt, last_active]
