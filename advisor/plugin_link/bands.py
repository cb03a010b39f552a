"""The one line above the client's prompt, worked out ahead for each moment at which the clock changes the advice."""

from collections.abc import Callable

from advisor import words
from advisor.advice import phrases
from advisor.advice.advice import Advice
from advisor.config import TrimConfig
from advisor.keep_warm.stored_run import STOPPED_BY_USER, KeepWarmStatus
from advisor.moves import actions
from advisor.moves.keep_warm import KEEP_WARM
from advisor.moves.trim import TRIM
from advisor.plugin_link.protocol import Band
from advisor.trim import on_compaction


def upcoming(
    advice: Advice,
    advice_at: Callable[[float], Advice],
    keep_warm: KeepWarmStatus | None,
    shows_advice: bool,
    trim: TrimConfig | None = None,
) -> list[Band]:
    """Keeping warm spends money, so it is shown even where the user has turned the advice off."""
    cache = advice.inputs.cache
    note = None
    if keep_warm and keep_warm.is_noteworthy and keep_warm.run.stopped != STOPPED_BY_USER:
        note = keep_warm.text

    trims_on_return = keep_warm is not None and keep_warm.run.trims_on_return and not keep_warm.run.returned

    def advice_text(advice_then: Advice) -> str | None:
        return _advice_text(advice_then) if shows_advice else None

    def line(advice_then: Advice) -> str | None:
        is_trim_due = trims_on_return or (shows_advice and trim and on_compaction.is_trim_due(advice_then, trim))
        if is_trim_due and advice_then.inputs.cache.lost_history and not advice_then.prices[TRIM].unavailable:
            return _joined(None if trims_on_return else note, _automatic_trim_text(advice_then))
        if trims_on_return:
            return note  # The user has settled what happens at the expiry.
        return _joined(note, advice_text(advice_then))

    if keep_warm and keep_warm.run.is_active:
        if note or cache.changes_at is None or cache.state != "warm":
            # The plugin has yet to hear of the run, so the advice may still warn of an expiry that the pings prevent.
            is_about_the_size = advice.recommendation.move.forgets and advice.occasion not in ("expiry", "absence")
            reset = advice_text(advice) if is_about_the_size else None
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


def _automatic_trim_text(advice: Advice) -> str:
    """The user is not asked to do what will be done anyway, but a better move is still named."""
    text = f"The cache is cold, so your next prompt goes out trimmed: {words.usd(advice.prices[TRIM].usd)}."
    move = advice.recommendation.move
    if move is TRIM or move.action_type is None or not advice.recommendation.calls_for_a_move:
        return text
    return f"{text} /advise {actions.verb(move.action_type)} would cost {words.usd(advice.prices[move].usd)}."


def _advice_text(advice: Advice) -> str | None:
    chosen = advice.recommendation
    move = chosen.move
    if chosen.urgency == "none" or advice.pause:  # A pause has a dialog of its own.
        return None
    if chosen.cause == "loop":
        return chosen.reason
    if move.action_type is None:
        return _expiry_text(advice, "Reply, or type /advise back and a time.")
    call = f"{', '.join(phrases.headline(advice)).capitalize()}: {words.usd(advice.prices[move].usd)}"
    how = f"Type /advise {actions.verb(move.action_type)}."
    if move is KEEP_WARM:
        return f"{call}. {_expiry_text(advice, 'Type /advise back and a time.')}"
    return f"{call}, and it {phrases.payoff(advice, move)}. {how}"


def _expiry_text(advice: Advice, remedy: str) -> str | None:
    cache = advice.inputs.cache
    if not cache.is_warm or cache.expires_at is None:
        return None
    return f"Going cold at {words.clock(cache.expires_at)} adds {words.usd(advice.prices.cold_extra)}. {remedy}"
