"""Estimates the output of replies whose rows kept the opening token count, which is a placeholder such as 1.

Claude Code often leaves a subagent's replies so, and before 2.1.50 it left nearly all replies so.
"""

from advisor.claude.transcript.events import Response
from advisor.pricing.price_table import PriceTable
from advisor.session.history_records import UnloggedRequest
from advisor.session.meter.ledger import Ledger
from advisor.usage import Tokens, Usage

_CLEARLY_MORE = 2  # A count is a placeholder only if the reply's length suggests this many times as much.
_LEAST_TOKENS = 20


class UncountedOutput:
    def __init__(self, price_table: PriceTable) -> None:
        self._price_table = price_table
        # The length of each row, by response. One row can be in two files, so equal lengths count once.
        self._lengths: dict[str, tuple[int, ...]] = {}

    def note(self, response: Response) -> None:
        chars = response.uncounted_chars
        if chars is None:
            self._lengths.pop(response.id, None)
            return
        known = self._lengths.get(response.id, ())
        if chars not in known and not response.inherited:
            self._lengths[response.id] = (*known, chars)

    def estimates(self, ledger: Ledger) -> list[UnloggedRequest]:
        """For each such reply, the output that it probably had beyond its count. Hidden thinking cannot be seen."""
        found = []
        for key, lengths in self._lengths.items():
            charge = ledger.charges.get(key)
            if charge is None or not charge.bill:
                continue
            billed = charge.bill[0]
            counted = sum([usage.tokens.output for usage in charge.bill])
            written = round(sum(lengths) / self._price_table.chars_per_token(billed.model))
            if written >= max(_LEAST_TOKENS, _CLEARLY_MORE * counted):
                usage = Usage(billed.model, Tokens(output=written - counted), billed.fast, billed.region)
                found.append(UnloggedRequest("unfinished reply", charge.at, usage))
        return found
