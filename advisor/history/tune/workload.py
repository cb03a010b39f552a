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

_RECENT_REQUESTS = 200  # The present cache lifetime is the one that most of this many latest requests had.


class PackedTrace(Struct, frozen=True):
    """A trace in MessagePack, which takes a fraction of the memory, with what is asked of it most often."""

    data: bytes
    session: str
    first_at: float
    last_at: float
    requests: int
    usual_ttl: int

    @classmethod
    def of(cls, session: str, whole: Trace) -> "PackedTrace":
        steps = whole.steps
        return cls(msgspec.msgpack.encode(whole), session, steps[0].at, steps[-1].at, len(steps), _usual_ttl(steps))

    def unpacked(self) -> Trace:
        return msgspec.msgpack.decode(self.data, type=Trace)


class Workload(Struct, frozen=True):
    traces: list[PackedTrace]  # In the order in which they began.
    problems: list[str] = []

    @property
    def requests(self) -> int:
        return sum(each.requests for each in self.traces)

    @property
    def seconds(self) -> float:
        """The time from the first request to the last."""
        if not self.traces:
            return 0
        return self.latest.last_at - self.traces[0].first_at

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
        return _usual_ttl(recent[-_RECENT_REQUESTS:])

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


def _usual_ttl(steps: Sequence[Step]) -> int:
    ((ttl, _),) = Counter([step.ttl for step in steps]).most_common(1)
    return ttl
