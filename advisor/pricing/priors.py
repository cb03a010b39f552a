"""Typical figures from public sessions, used until the user's own sessions show better ones. Sizes are in tokens."""

from advisor.usage import FIVE_MINUTES, ONE_HOUR

STARTUP = 35_000  # The context of an empty conversation.
LARGEST_STARTUP = 100_000  # A first request that is larger than this carries history from another session.
SHARED_SHARE = 0.55  # The system prompt and the tools make up this share of the start-up context.
REBUILD = 12_000  # A compaction's summary and re-attached files add this much to the start-up context.
SUMMARY_INSTRUCTIONS = 1_600
REREAD = 16_000  # After a reset, Claude reads this many tokens again.
REREAD_REQUESTS = 30  # The re-reading after a reset is spread over this many requests.
PROMPT_EXTRA = 40
PING_INPUT = 25  # A ping sends this many tokens on top of what it reads from the cache.
PING_OUTPUT = 20
SIDE_INSTRUCTIONS = 400  # The instructions for a prompt suggestion or a recap take this many tokens.
SUGGESTION_OUTPUT = 20
IMAGE = 1_500
GROWTH = 900  # Each request adds this many tokens to the context, once any re-reading is over.
OUTPUT = 700
RESTARTS_5M = 0.03  # With a five-minute cache, this share of requests finds the cache expired or misses it.
RESTARTS_1H = 0.012
RESTART_WEIGHT = 300  # The prior rate of lost caches counts as much as this many observed requests.
# On a plan, a cache read uses about this share of the limit that its list price suggests. Anthropic publishes no
# weights, so this is the measurement of github.com/jonathanavis96/claude-usage-tracker (September to November 2026).
PLAN_READ_WEIGHT = 0.2
IDLE_COMPACTION_CHANCE = 0.5  # The server decides whether an idle session is compacted, and no rate is published.

# A summary is a sixth of a small context. For larger contexts it grows slowly, along a line through the "knee" point.
_SHORTEST_SUMMARY = 1_000.0
_LONGEST_SUMMARY = 7_000.0
_KNEE_CONTEXT = 40_000
_KNEE_SUMMARY = 3_500.0
_SUMMARY_PER_TOKEN = 0.027

# A session with a large context is nearer its end, however many requests it has made.
_SMALL_CONTEXT = 80_000
_LARGE_CONTEXT = 500_000
_REMAINING_WHEN_SMALL = 55
_REMAINING_WHEN_LARGE = 30

# Of the pauses before a prompt, half last over 127 seconds, 29% over five minutes, and 7% over an hour.
# The share that lasts longer than t is modelled as 1 / (1 + (t / median) ** steepness).
# The two steepness values make that curve match the shares at five minutes and at an hour.
_MEDIAN_PAUSE = 127
_STEEPNESS_AT_5M = 1.06
_STEEPNESS_AT_1H = 0.79
NEVER_RESUMED = 0.12  # This share of finished turns were the last turn of their session.


def summary(context: float) -> float:
    """Output tokens of a summary request."""
    past_the_knee = _KNEE_SUMMARY + (context - _KNEE_CONTEXT) * _SUMMARY_PER_TOKEN
    return min(_LONGEST_SUMMARY, max(_SHORTEST_SUMMARY, min(context / 6, past_the_knee)))


def median_remaining(context: float) -> float:
    """The median number of requests left at a prompt. It falls in a straight line as the context grows."""
    share_of_fall = (context - _SMALL_CONTEXT) / (_LARGE_CONTEXT - _SMALL_CONTEXT)
    share_of_fall = min(1.0, max(0.0, share_of_fall))
    return _REMAINING_WHEN_SMALL - share_of_fall * (_REMAINING_WHEN_SMALL - _REMAINING_WHEN_LARGE)


def chance_of_return(idle_seconds: float) -> float:
    """The chance that a session is ever resumed. A longer pause makes it likelier that the session was abandoned."""
    still_to_return = (1 - NEVER_RESUMED) * still_idle(idle_seconds)
    return still_to_return / (NEVER_RESUMED + still_to_return)


def still_idle(seconds: float) -> float:
    """The share of pauses before a prompt that last longer than `seconds`."""
    nearness_to_5m = (1 / max(seconds, FIVE_MINUTES) - 1 / ONE_HOUR) / (1 / FIVE_MINUTES - 1 / ONE_HOUR)
    steepness = _STEEPNESS_AT_1H + (_STEEPNESS_AT_5M - _STEEPNESS_AT_1H) * nearness_to_5m
    return float(1 / (1 + (max(seconds, 0) / _MEDIAN_PAUSE) ** steepness))
