"""The cost of the rest of the session, from a given size of context."""

from functools import cached_property
from typing import NamedTuple

from advisor.pricing import priors
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.price_table import Tariff
from advisor.pricing.request_tokens import summary_request, summary_size

# The rest of a session is priced at several equally likely lengths, given as multiples of the median length.
# Where the user has stated no length, the mean is about twice the median, as in public sessions.
_UNSTATED = (0.12, 0.35, 0.58, 0.85, 1.2, 1.8, 3.0, 7.0)
_STATED = (0.7, 0.9, 1.1, 1.3)
_SHORTEST_CYCLE = 10  # Auto-compactions are assumed to be at least this many requests apart.
LOOK_AHEAD = 20  # The next chance to compact is a whole turn away, which is taken to be this many requests.


class _Cycle(NamedTuple):
    """The part of a session from one auto-compaction to the next."""

    requests: float
    requests_usd: float
    compaction_usd: float


class Horizon:
    """Prices the requests that are still to come in a session."""

    def __init__(self, inputs: PricingInputs, tariff: Tariff) -> None:
        self._inputs = inputs
        self._tariff = tariff
        self._estimates = inputs.estimates
        shares = _UNSTATED if inputs.remaining is None else _STATED
        # The first request to come is part of each move's own bill.
        self._lengths = [max(0, inputs.median_remaining - 1) * share for share in shares]
        self._rebuilt = self._estimates.likely.startup + self._estimates.likely.rebuild

    @property
    def mean_requests(self) -> float:
        return sum(self._lengths) / len(self._lengths)

    def rest(self, context: float, reread: float) -> float:
        """The expected cost of the rest of the session.

        The cost is averaged over several lengths, so it does not jump when an auto-compaction comes into reach.
        """
        return sum([self._run(context, reread, length) for length in self._lengths]) / len(self._lengths)

    def unavoidable(self) -> float:
        """What the rest of the session would cost even from an empty conversation. No move can save this amount."""
        return self.rest(self._estimates.likely.startup, 0)

    def carry(self, context: float) -> float:
        """The cost of keeping one token for one more request, including the expected rewrites of a lost cache."""
        rates = self._tariff.at(context)
        reading = self._inputs.reading
        if reading.uncached:
            return rates.input
        return rates.read + self._estimates.restart_rate * (rates.write(reading.ttl) - rates.read)

    def gain_from_acting_now(self, context: float, shed: float) -> float:
        """What shedding tokens now saves over shedding them later.

        A context that is left alone will be compacted in its turn, so acting early gains less with each request,
        and nothing once the new context has grown to the old one's size.
        """
        growth = self._estimates.growth
        shed += LOOK_AHEAD * growth
        leads = [min(length, max(0.0, shed) / growth) for length in self._lengths]
        return self.carry(context) * sum([lead * (shed - growth * lead / 2) for lead in leads]) / len(leads)

    def _run(self, context: float, reread: float, requests: float) -> float:
        """The cost of a given number of requests, including the auto-compactions among them."""
        trigger = self._inputs.limits.compact_at
        if trigger is None:
            return self._stretch(context, reread, requests)
        until_trigger = max(0.0, (trigger - context - reread) / self._estimates.growth)
        if requests <= until_trigger:
            return self._stretch(context, reread, requests)
        cycle = self._cycle
        whole_cycles, left_over = divmod(requests - until_trigger, cycle.requests)
        return (
            self._stretch(context, reread, until_trigger)
            + (whole_cycles + 1) * cycle.compaction_usd
            + whole_cycles * cycle.requests_usd
            + self._stretch(self._rebuilt, self._estimates.reread, left_over)
        )

    @cached_property
    def _cycle(self) -> _Cycle:
        trigger = self._inputs.limits.compact_at or 0
        reread = self._estimates.reread
        requests = max(_SHORTEST_CYCLE, (trigger - self._rebuilt - reread) / self._estimates.growth)
        return _Cycle(
            requests=requests,
            requests_usd=self._stretch(self._rebuilt, reread, requests),
            compaction_usd=self._auto_compaction(trigger),
        )

    def _stretch(self, context: float, reread: float, requests: float) -> float:
        """The cost of requests with no compaction among them. Re-reading is spread evenly over the first requests."""
        estimates = self._estimates
        reread_requests = priors.REREAD_REQUESTS
        share_read_by_end = min(1.0, requests / reread_requests)
        mean_share_read = share_read_by_end / 2
        if requests > reread_requests:
            mean_share_read = 1 - reread_requests / 2 / requests
        mean_context = context + estimates.growth * requests / 2 + reread * mean_share_read
        rates = self._tariff.at(mean_context)
        written = estimates.growth * requests + reread * share_read_by_end
        per_request = mean_context * self.carry(mean_context) + estimates.output * rates.output
        return requests * per_request + written * rates.write(self._inputs.reading.ttl)

    def _auto_compaction(self, context: int) -> float:
        sizes = self._estimates.likely
        summary = summary_request(context, read=context, output=summary_size(context, sizes.summary_ratio))
        rewrite = self._tariff.at(self._rebuilt).write(self._inputs.reading.ttl)
        return self._tariff.cost(summary) + (self._rebuilt - sizes.shared) * rewrite
