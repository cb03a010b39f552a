"""The cost of the rest of the session, from a given size of context."""

import math
from functools import cached_property

from advisor.baseline import priors
from advisor.baseline.price_table import Tariff
from advisor.pricing.inputs import PricingInputs
from advisor.pricing.request_tokens import summary_request, summary_size

# Equally likely lengths, as multiples of the median. Their mean is about twice it, as in public sessions.
_UNSTATED = (0.12, 0.35, 0.58, 0.85, 1.2, 1.8, 3.0, 7.0)
_STATED = (0.7, 0.9, 1.1, 1.3)
_SHORTEST_CYCLE = 10  # requests between auto-compactions
LOOK_AHEAD = 20  # requests; the next chance to compact is a whole turn away


class Horizon:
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
        """Averaged over how long the session may last, so that an auto-compaction coming into reach is no jump."""
        return sum([self._run(context, reread, length) for length in self._lengths]) / len(self._lengths)

    def unavoidable(self) -> float:
        """The part of `rest` that no move changes: what even an empty conversation would cost."""
        return self.rest(self._estimates.likely.startup, 0)

    def carry(self, context: float) -> float:
        """USD for one token to stay one more request: reads, and the rewrites to expect at this pace."""
        rates, reading = self._tariff.at(context), self._inputs.reading
        if reading.uncached:
            return rates.input
        return rates.read + self._estimates.restart_rate * (rates.write(reading.ttl) - rates.read)

    def gain_from_acting_now(self, context: float, shed: float) -> float:
        """What shedding tokens now saves over shedding them later.

        A context that is left alone will be compacted in its turn, so the lead is worth less each request,
        and nothing once the new context has grown to the old one's size.
        """
        growth = self._estimates.growth
        shed += LOOK_AHEAD * growth
        leads = [min(length, max(0.0, shed) / growth) for length in self._lengths]
        return self.carry(context) * sum([lead * (shed - growth * lead / 2) for lead in leads]) / len(leads)

    def _run(self, context: float, reread: float, requests: float) -> float:
        trigger, growth = self._inputs.limits.compact_at, self._estimates.growth
        room = math.inf if trigger is None else max(0.0, (trigger - context - reread) / growth)
        if trigger is None or requests <= room:
            return self._stretch(context, reread, requests)
        cycle, compaction_usd, cycle_usd = self._cycle
        whole, part = divmod(requests - room, cycle)
        return (
            self._stretch(context, reread, room)
            + (whole + 1) * compaction_usd
            + whole * cycle_usd
            + self._stretch(self._rebuilt, self._estimates.reread, part)
        )

    @cached_property
    def _cycle(self) -> tuple[float, float, float]:
        """The requests between auto-compactions, the cost of one compaction, and the cost of those requests."""
        trigger, again = self._inputs.limits.compact_at or 0, self._estimates.reread
        requests = max(_SHORTEST_CYCLE, (trigger - self._rebuilt - again) / self._estimates.growth)
        return requests, self._auto_compaction(trigger), self._stretch(self._rebuilt, again, requests)

    def _stretch(self, context: float, reread: float, requests: float) -> float:
        """Requests with no compaction among them. Re-reading arrives evenly over the first ones."""
        estimates, ramp = self._estimates, priors.REREAD_REQUESTS
        arrived = min(1.0, requests / ramp)
        held = arrived / 2 if requests <= ramp else 1 - ramp / 2 / requests
        carried = context + estimates.growth * requests / 2 + reread * held
        rates = self._tariff.at(carried)
        written = estimates.growth * requests + reread * arrived
        per_request = carried * self.carry(carried) + estimates.output * rates.output
        return requests * per_request + written * rates.write(self._inputs.reading.ttl)

    def _auto_compaction(self, context: int) -> float:
        sizes = self._estimates.likely
        summary = summary_request(context, context, summary_size(context, sizes.summary_ratio))
        rewrite = self._tariff.at(self._rebuilt).write(self._inputs.reading.ttl)
        return self._tariff.cost(summary) + (self._rebuilt - sizes.shared) * rewrite
