"""Estimates the output of replies whose rows kept the opening token count, which is a placeholder such as 1.

Claude Code often leaves a subagent's replies so, and before 2.1.50 it left nearly all replies so.
"""

from msgspec import Struct

from advisor.claude.transcript.events import Response
from advisor.pricing.price_table import PriceTable
from advisor.session.history_records import UnloggedRequest
from advisor.session.meter.ledger import Charge, Ledger
from advisor.usage import Tokens, Usage

_CLEARLY_MORE = 2  # A count is a placeholder only if the reply's length suggests this many times as much.
_LEAST_TOKENS = 20


class _Reply(Struct, frozen=True, gc=False):
    row_lengths: tuple[int, ...] = ()  # One row can be in two files, so equal lengths count once.
    missing: int = 0  # The output tokens that the reply probably had beyond its count. Hidden thinking cannot be seen.
    nano_usd: int = 0


_NO_REPLY = _Reply()


class UncountedOutput:
    def __init__(self, ledger: Ledger, price_table: PriceTable) -> None:
        self.nano_usd = 0  # What all the missing output cost. It is an integer, as the ledger's total is.
        self._ledger = ledger
        self._price_table = price_table
        self._replies: dict[str, _Reply] = {}

    def note(self, response: Response) -> None:
        """Call this after the ledger has recorded the response's row."""
        earlier = self._replies.pop(response.id, _NO_REPLY)
        self.nano_usd -= earlier.nano_usd
        chars = response.uncounted_chars
        if chars is None:
            return
        charge = self._ledger.charges.get(response.id)
        if charge is None or charge.inherited or not charge.bill:
            return

        lengths = earlier.row_lengths if chars in earlier.row_lengths else (*earlier.row_lengths, chars)
        counted = sum([usage.tokens.output for usage in charge.bill])
        written = round(sum(lengths) / self._price_table.chars_per_token(charge.bill[0].model))
        reply = _Reply(lengths)
        if written >= max(_LEAST_TOKENS, _CLEARLY_MORE * counted):
            usd = self._price_table.cost(_output_only(charge, written - counted)) or 0
            reply = _Reply(lengths, written - counted, round(usd * 1e9))
        self._replies[response.id] = reply
        self.nano_usd += reply.nano_usd

    def estimates(self) -> list[UnloggedRequest]:
        found = []
        for key, reply in self._replies.items():
            if reply.missing:
                charge = self._ledger.charges[key]
                found.append(UnloggedRequest("unfinished reply", charge.at, _output_only(charge, reply.missing)))
        return found


def _output_only(charge: Charge, tokens: int) -> Usage:
    billed = charge.bill[0]
    return Usage(billed.model, Tokens(output=tokens), billed.fast, billed.region)
