"""Claude Code will soon compact by itself, probably in the middle of a task.

Evidence: at this session's growth, the trigger is 15 requests away or fewer.

What to do: compact at this break, with a focus. That wins on quality even where it costs a little more.

When it is wrong: the work ends first, or Claude Code was started with `--autocompact`, which cannot be seen. State
the flag with `--autocompact` or in the config.
"""

from advisor import words
from advisor.advice.finding import Finding, Offer
from advisor.rules.auto_compact_stuck import is_stuck

_REQUESTS = 15
_WORTH_SHEDDING = 10_000


def check(offer: Offer) -> Finding | None:
    position, trigger = offer.position, offer.position.limits.compact_at
    if trigger is None or is_stuck(position) or offer.shed("compact") < _WORTH_SHEDDING:
        return None
    left = max(0, int((trigger - position.context) / position.estimates.growth))
    if left > _REQUESTS or (position.remaining is not None and position.remaining <= left):
        return None
    when = f"in about {words.count(left, 'request')}" if left else "at the next request"
    message = f"Auto-compact is due {when}, at {words.tokens(trigger)}. Compact at this break, to choose what is kept."
    return Finding(message, offer.moves["compact"].usd, "compact", insists=True)
