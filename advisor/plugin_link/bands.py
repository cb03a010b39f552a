"""The one line above the client's prompt, worked out ahead for each moment at which the clock changes the advice."""

from collections.abc import Callable

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.keep_warm.stored_run import STOPPED_BY_USER, KeepWarmStatus
from advisor.moves import actions
from advisor.moves.keep_warm import KEEP_WARM
from advisor.plugin_link.protocol import Band


def upcoming(
    advice: Advice, advice_at: Callable[[float], Advice], keep_warm: KeepWarmStatus | None, shows_advice: bool
) -> list[Band]:
    """Keeping warm spends money, so it is shown even where the user has turned the advice off."""
    cache = advice.inputs.cache
    note = None
    if keep_warm and keep_warm.is_noteworthy and keep_warm.run.stopped != STOPPED_BY_USER:
        note = keep_warm.text

    def line(advice_then: Advice) -> str | None:
        advice_text = _advice_text(advice_then) if shows_advice else None
        return " ".join(filter(None, (note, advice_text))) or None

    if keep_warm and keep_warm.run.is_active:
        if note or cache.changes_at is None or cache.state != "warm":
            return [Band(0, keep_warm.text)]
        # An automatic run is first mentioned when the cache is about to expire.
        return [Band(0, line(advice)), Band(cache.changes_at, keep_warm.text)]

    bands = [Band(0, line(advice))]
    if cache.is_warm:
        for start in sorted(set(filter(None, (cache.changes_at, cache.expires_at)))):
            bands.append(Band(start, line(advice_at(start))))
    return bands


def _advice_text(advice: Advice) -> str | None:
    move = advice.recommendation.move
    cache = advice.inputs.cache
    if advice.recommendation.urgency == "none":
        return None
    if move.action_type and move is not KEEP_WARM:
        headline = ", ".join(phrases.headline(advice)).capitalize()
        price = f"{words.usd(advice.prices[move].usd)}, saves {phrases.saving(advice, move)}"
        return f"{headline}: {price}. Type /advise {actions.verb(move.action_type)}."
    if cache.is_warm and cache.expires_at:
        extra = words.usd(advice.prices.cold_extra)
        expiry = f"The cache expires at {words.clock(cache.expires_at)}; going cold adds {extra}."
        return f"{expiry} Reply, or type /advise warm."
    return None
