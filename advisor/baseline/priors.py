"""Starting figures from public sessions. Each gives way to what the user's own sessions show."""

STARTUP = 35_000
LARGEST_STARTUP = 100_000  # a larger first request carries history from elsewhere
SHARED_SHARE = 0.55  # of start-up: system prompt and tools
REBUILD = 12_000  # summary and re-attached files, on top of start-up
SUMMARY_INSTRUCTIONS = 1_600
REREAD = 25_000
REREAD_REQUESTS = 30
PROMPT_EXTRA = 40
IMAGE = 1_500
GROWTH = 900  # a request, once re-reading is over
OUTPUT = 700
RESTARTS_5M = 0.03  # expiries and misses, a request
RESTARTS_1H = 0.012
RESTART_WEIGHT = 100  # requests' worth of belief in those two
IDLE_COMPACTION_CHANCE = 0.5  # it is gated on the server, and no rate is published


def summary(context: float) -> float:
    """Output tokens of a summary request. It grows with the context, then levels off."""
    return min(7_000.0, max(1_000.0, min(context / 6, 3_500 + (context - 40_000) * 0.027)))


def median_remaining(requests: int) -> float:
    return max(35.0, requests / 2)


def still_idle(seconds: float) -> float:
    """The share of pauses before a prompt that last longer: half 127 s, 29% five minutes, 7% an hour."""
    return float(1 / (1 + (max(seconds, 0) / 127) ** (1.06 if seconds < 300 else 0.79 + 81 * (1 / seconds - 1 / 3600))))
