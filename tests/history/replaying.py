"""Shortcuts to a replay."""

from collections import defaultdict

from advisor.history import digest
from advisor.history.replay import replay
from advisor.history.replay.world import Bill
from advisor.pricing.price_table import PriceTable


def trace_of(writer):
    return digest.of_transcript(writer.path, PriceTable()).trace()


def bill_of(world, policy, traces):
    pings_by_day = defaultdict(float)
    return sum((replay.of_session(world, policy, trace, pings_by_day) for trace in traces), Bill())
