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

    def advice_text(advice_then: Advice) -> str | None:
        return _advice_text(advice_then) if shows_advice else None

    def line(advice_then: Advice) -> str | None:
        return _joined(note, advice_text(advice_then))

    if keep_warm and keep_warm.run.is_active:
        if note or cache.changes_at is None or cache.state != "warm":
            # The plugin has yet to hear of the run, so the advice may still warn of an expiry that the pings prevent.
            reset = advice_text(advice) if advice.recommendation.move.forgets and advice.occasion is None else None
            return [Band(0, _joined(reset, keep_warm.text))]
        # An automatic run is first mentioned when the cache is about to expire.
        return [Band(0, line(advice)), Band(cache.changes_at, keep_warm.text)]

    bands = [Band(0, line(advice))]
    if cache.is_warm:
        for start in sorted(set(filter(None, (cache.changes_at, cache.expires_at)))):
            bands.append(Band(start, line(advice_at(start))))
    return bands


def _joined(*sentences: str | None) -> str | None:
    return " ".join(filter(None, sentences)) or None


def _advice_text(advice: Advice) -> str | None:
    chosen = advice.recommendation
    move = chosen.move
    if chosen.urgency == "none":
        return None
    if chosen.cause == "loop":
        return chosen.reason
    if move.action_type is None:
        return _expiry_text(advice, "Reply, or type /advise warm.")
    call = f"{', '.join(phrases.headline(advice)).capitalize()}: {words.usd(advice.prices[move].usd)}"
    how = f"Type /advise {actions.verb(move.action_type)}."
    if move is KEEP_WARM:
        return f"{call}. {_expiry_text(advice, how)}"
    return f"{call}, and it {phrases.payoff(advice, move)}. {how}"


def _expiry_text(advice: Advice, remedy: str) -> str | None:
    cache = advice.inputs.cache
    if not cache.is_warm or cache.expires_at is None:
        return None
    return f"Going cold at {words.clock(cache.expires_at)} adds {words.usd(advice.prices.cold_extra)}. {remedy}"
