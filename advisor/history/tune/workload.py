"""The past sessions that can be replayed, each with only the requests that it paid for itself."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Struct

from advisor import words
from advisor.claude.sessions import project_transcripts
from advisor.history.digest import Digest
from advisor.history.replay import trace
from advisor.history.replay.replay import DAY
from advisor.history.replay.trace import Step, Trace
from advisor.pricing.price_table import PriceTable
from advisor.usage import FIVE_MINUTES

_RECENT_REQUESTS = 200  # The present cache lifetime is the one that most of this many latest requests had.


class PackedTrace(Struct, frozen=True):
    """A trace in MessagePack, which takes a fraction of the memory, with what is asked of it most often."""

    data: bytes
    session: str
    first_at: float
    last_at: float
    requests_by_ttl: dict[int, int]

    @classmethod
    def of(cls, session: str, whole: Trace) -> "PackedTrace":
        requests_by_ttl = Counter([step.ttl for step in whole.steps])
        return cls(msgspec.msgpack.encode(whole), session, whole.steps[0].at, whole.steps[-1].at, requests_by_ttl)

    def unpacked(self) -> Trace:
        return msgspec.msgpack.decode(self.data, type=Trace)


class Workload(Struct, frozen=True):
    traces: list[PackedTrace]  # In the order in which they began.
    problems: list[str] = []

    @property
    def requests(self) -> int:
        return sum(sum(each.requests_by_ttl.values()) for each in self.traces)

    @property
    def latest(self) -> PackedTrace:
        return max(reversed(self.traces), key=lambda each: each.last_at)

    @property
    def recent_ttl(self) -> int:
        recent: list[Step] = []
        for each in sorted(self.traces, key=lambda each: -each.last_at):
            recent = each.unpacked().steps + recent
            if len(recent) >= _RECENT_REQUESTS:
                break
        counts = Counter(step.ttl for step in recent[-_RECENT_REQUESTS:])
        return max(counts, key=counts.__getitem__, default=FIVE_MINUTES)

    def spells(self) -> list[list[PackedTrace]]:
        """Groups of sessions that share no day. Only the daily cap on pings ties sessions, so each replays alone."""
        spells: list[list[PackedTrace]] = []
        last_day = -1.0
        for each in self.traces:
            if not spells or each.first_at // DAY > last_day:
                spells.append([])
            spells[-1].append(each)
            last_day = max(last_day, each.last_at // DAY)
        return spells


def of_digests(digests: Sequence[Digest], price_table: PriceTable) -> Workload:
    """The digests' forks must have been settled."""
    traces = []
    problems = []
    unpriced = 0
    for digest in digests:
        if not project_transcripts.is_session_file(digest.transcript.name):
            continue
        if digest.problem and not digest.charges:
            problems.append(f"Left out: {digest.problem}")
        own = trace.only(digest.trace(), digest.charges)
        if not own.steps:
            continue
        if trace.can_be_priced(own, price_table):
            traces.append(PackedTrace.of(digest.session, own))
        else:
            unpriced += 1
    if unpriced:
        problems.append(f"Left out: {words.count(unpriced, 'session')} with a model that has no price or is not Claude")
    return Workload(sorted(traces, key=lambda each: each.first_at), problems)
