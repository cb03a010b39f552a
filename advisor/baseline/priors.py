"""Starting figures from public sessions. Each gives way to what the user's own sessions show."""

from advisor.usage import FIVE_MINUTES, ONE_HOUR

STARTUP = 35_000
LARGEST_STARTUP = 100_000  # a larger first request carries history from elsewhere
SHARED_SHARE = 0.55  # of start-up: system prompt and tools
REBUILD = 12_000  # summary and re-attached files, on top of start-up
SUMMARY_INSTRUCTIONS = 1_600
REREAD = 25_000
REREAD_REQUESTS = 30
PROMPT_EXTRA = 40
PING_INPUT, PING_OUTPUT = 25, 20  # beyond the read
SIDE_INSTRUCTIONS, SUGGESTION_OUTPUT = 400, 20  # of a prompt suggestion or a recap
IMAGE = 1_500
GROWTH = 900  # a request, once re-reading is over
OUTPUT = 700
RESTARTS_5M = 0.03  # expiries and misses, a request
RESTARTS_1H = 0.012
RESTART_WEIGHT = 100  # requests' worth of belief in those two
IDLE_COMPACTION_CHANCE = 0.5  # it is gated on the server, and no rate is published

# A summary is at least the first size, a sixth of a small context, and from the knee on grows slowly to the last size.
_SHORTEST_SUMMARY, _KNEE_SUMMARY, _LONGEST_SUMMARY = 1_000.0, 3_500.0, 7_000.0
_KNEE_CONTEXT, _SUMMARY_PER_TOKEN = 40_000, 0.027

# Pauses before a prompt: half last over 127 s, 29% over five minutes, and 7% over an hour. The share that lasts longer
# than t is 1 / (1 + (t / median) ** steepness), and these two steepnesses put that curve through the other two points.
_MEDIAN_PAUSE = 127
_STEEPNESS_AT_5M, _STEEPNESS_AT_1H = 1.06, 0.79
NEVER_RESUMED = 0.12  # the share of finished turns that were their session's last


def summary(context: float) -> float:
    """Output tokens of a summary request."""
    past_the_knee = _KNEE_SUMMARY + (context - _KNEE_CONTEXT) * _SUMMARY_PER_TOKEN
    return min(_LONGEST_SUMMARY, max(_SHORTEST_SUMMARY, min(context / 6, past_the_knee)))


def median_remaining(requests: int) -> float:
    return max(35.0, requests / 2)


def still_idle(seconds: float) -> float:
    """The share of pauses before a prompt that last longer."""
    nearness_to_5m = (1 / max(seconds, FIVE_MINUTES) - 1 / ONE_HOUR) / (1 / FIVE_MINUTES - 1 / ONE_HOUR)
    steepness = _STEEPNESS_AT_1H + (_STEEPNESS_AT_5M - _STEEPNESS_AT_1H) * nearness_to_5m
    return float(1 / (1 + (max(seconds, 0) / _MEDIAN_PAUSE) ** steepness))
