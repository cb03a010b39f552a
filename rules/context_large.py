"""The context is past the size at which answers tend to get worse.

Evidence: more than `advice.soft_ceiling_tokens`.

What to do: reset at the next break, even if it saves little.

When it is wrong: the task really needs all of it in view. The ceiling is a preference, not a measurement.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer

_NEARLY_DONE = 10  # requests


def check(offer: Offer) -> Finding | None:
    position, ceiling = offer.position, offer.config.soft_ceiling_tokens
    if position.context <= ceiling or offer.shed("compact") <= 0:
        return None
    message = f"Past your {words.tokens(ceiling)} ceiling, where answers tend to get worse. Reset at the next break."
    nearly_done = position.remaining is not None and position.remaining < _NEARLY_DONE
    saving = offer.saving("compact")
    return Finding(message, saving and max(0, saving), None if nearly_done else "compact")
