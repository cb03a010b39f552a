"""The work since one prompt looks like a detour.

Evidence: since that prompt a check has failed the same way through three rounds of edits, you have reported a failure
again after an attempted fix, or the edits are being undone. Or you said "wrong path".

What to do: `/rewind` to that prompt and ask again with what you learned. Choose "Summarize from here" when the
lesson is worth keeping.

When it is wrong: hard debugging looks the same, and may be one step from done. Only English complaints are recognised.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer

_LESSON = '"Summarize from here" keeps the lesson.'


def check(offer: Offer) -> Finding | None:
    position, dead_end = offer.position, offer.position.snapshot.progress.dead_end
    if offer.moves["rewind"].unavailable:
        return None
    shed, saving = words.tokens(offer.shed("rewind")), offer.saving("rewind")
    if position.hints.wrong_path:
        return Finding(f"You said wrong path. Rewinding sheds {shed}. {_LESSON}", saving, "rewind", insists=True)
    if dead_end is None or position.hints.rewind_to not in (None, dead_end.turn):
        return None
    edited = f" ({words.count(dead_end.edited, 'file')} edited since)" if dead_end.edited else ""
    prompt = words.first_line(dead_end.prompt, 50)
    message = f'{dead_end.evidence} since "{prompt}". Rewinding sheds {shed}{edited}. {_LESSON}'
    return Finding(message, saving, "rewind" if offer.saves_clearly("rewind") else None)
