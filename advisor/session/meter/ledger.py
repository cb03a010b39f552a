"""Adds up everything that a session was billed for, counting each response once."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor.pricing.price_table import PriceTable
from advisor.usage import Usage

ChargeSource = Literal["main", "subagent", "compaction", "other"]


class Charge(Struct, frozen=True, gc=False):
    at: float | None
    source: ChargeSource
    bill: tuple[Usage, ...]  # The bill is empty when no usage was reported.
    inherited: bool = False  # The session that this one was branched from paid the charge.
    caused_at: float = 0  # When the prompt, the subagent or the call behind the charge began.

    def supersedes(self, earlier: "Charge") -> bool:
        """Whether this charge replaces an earlier one for the same response, as a higher output count does."""
        # Most rows of one response repeat the same bill.
        if self.bill == earlier.bill and self.source == earlier.source:
            return earlier.inherited and not self.inherited
        return self._precedence() > earlier._precedence()

    def priced_usd(self, price_table: PriceTable) -> float:
        """Leaves out any part of the bill that has no price."""
        return sum([price_table.cost(usage) or 0 for usage in self.bill])

    def _precedence(self) -> tuple[bool, bool, bool, int, int]:
        output = sum([usage.tokens.output for usage in self.bill])
        return bool(self.bill), not self.inherited, self.source == "main", output, len(self.bill)


class Subtotal(Struct, gc=False):
    """The sum of the charges that have the same source and the same time of cause."""

    charges: int = 0
    nano_usd: int = 0
    unknown: int = 0  # How many of the charges lack a price or token counts.


class Ledger:
    def __init__(self, price_table: PriceTable) -> None:
        self.charges: dict[str, Charge] = {}
        self.subtotals: dict[tuple[float, ChargeSource], Subtotal] = defaultdict(Subtotal)
        self.unmeasured = 0  # The number of responses that came with no token counts.
        self._price_table = price_table
        self._nano_usd = 0  # The total is an integer, so that the order of reading cannot change its rounding.
        self._unpriced: Counter[str] = Counter()

    def record(self, key: str, charge: Charge) -> None:
        earlier = self.charges.get(key)
        if earlier is not None:
            if not charge.supersedes(earlier):
                return
            self._tally(earlier, -1)
            if charge.source == earlier.source:  # A response's later rows can come after the next prompt.
                charge = replace(charge, caused_at=earlier.caused_at)
        self.charges[key] = charge
        self._tally(charge, 1)

    def withdraw_if_unmeasured(self, key: str) -> None:
        charge = self.charges.get(key)
        if charge and not charge.bill:
            del self.charges[key]
            self._tally(charge, -1)

    def cost_of(self, keys: Iterable[str], since: float = 0) -> float | None:
        """What the charges with these keys have cost since a time. None if one lacks a price or token counts."""
        usd = 0.0
        for key in keys:
            charge = self.charges.get(key)
            if charge is None or charge.inherited or (charge.at or 0) < since:
                continue
            if not charge.bill:
                return None
            for usage in charge.bill:
                cost = self._price_table.cost(usage)
                if cost is None:
                    return None
                usd += cost
        return usd

    @property
    def priced_usd(self) -> float:
        """The total cost, leaving out any model that has no price."""
        return self._nano_usd / 1e9

    @property
    def unpriced_models(self) -> list[str]:
        return sorted(model for model, count in self._unpriced.items() if count > 0)

    def _tally(self, charge: Charge, sign: int) -> None:
        if charge.inherited:
            return
        subtotal = self.subtotals[charge.caused_at, charge.source]
        subtotal.charges += sign
        if not charge.bill:
            self.unmeasured += sign
            subtotal.unknown += sign
        for usage in charge.bill:
            cost = self._price_table.cost(usage)
            if cost is None:
                self._unpriced[usage.model] += sign
                subtotal.unknown += sign
            else:
                nano_usd = sign * round(cost * 1e9)
                self._nano_usd += nano_usd
                subtotal.nano_usd += nano_usd
