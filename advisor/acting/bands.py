"""The one line above the client's prompt, worked out ahead for each moment at which the clock changes the advice."""

from collections.abc import Callable

from advisor import words
from advisor.acting.absence import ON_REQUEST, Keeping
from advisor.acting.protocol import Band
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.moves.carry_on import CONTINUE


def ahead(advice: Advice, advice_at: Callable[[float], Advice], keeping: Keeping | None, advises: bool) -> list[Band]:
    """Keeping warm spends money, so it is shown even where the user wants no advice."""
    cache = advice.inputs.cache
    later = sorted({each for each in (cache.changes_at, cache.expires_at) if each}) if cache.is_warm else []
    note = keeping.text if keeping and keeping.is_noteworthy and keeping.absence.stopped != ON_REQUEST else None

    def line(then: Advice) -> str | None:
        return " ".join(filter(None, (note, _text(then) if advises else None))) or None

    if keeping is None or not keeping.is_active:
        return [Band(0, line(advice)), *(Band(start, line(advice_at(start))) for start in later)]
    if note or cache.changes_at is None or cache.state != "warm":
        return [Band(0, keeping.text)]
    return [Band(0, line(advice)), Band(cache.changes_at, keeping.text)]


def _text(advice: Advice) -> str | None:
    move, expires_at = advice.recommendation.move, advice.inputs.cache.expires_at
    if advice.recommendation.urgency == "none":
        return None
    if move is not CONTINUE:
        price = f"{words.usd(advice.prices[move].usd)}, saves {phrases.saving(advice, move)}"
        return f"{', '.join(phrases.headline(advice)).capitalize()}: {price}. /advise has the rest."
    if advice.inputs.cache.is_warm and expires_at:
        return f"The cache expires at {words.clock(expires_at)}; going cold adds {words.usd(advice.prices.cold_extra)}."
    return None
