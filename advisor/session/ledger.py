"""Everything a session was billed for, each response once."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.usage import Usage

ChargeSource = Literal["main", "subagent", "compaction", "other"]


class Charge(Struct, frozen=True, gc=False):
    at: float | None
    source: ChargeSource
    bill: tuple[Usage, ...]  # empty where no usage was reported
    inherited: bool = False  # paid by the session that this one was branched from

    def supersedes(self, earlier: "Charge") -> bool:
        """A later row revises the output count, but a replay never displaces the original."""
        if self.bill == earlier.bill and self.source == earlier.source:  # as most rows of one response are
            return earlier.inherited and not self.inherited
        return self._standing() > earlier._standing()

    def _standing(self) -> tuple[bool, bool, bool, int]:
        output = sum([usage.tokens.output for usage in self.bill])
        return bool(self.bill), not self.inherited, self.source == "main", output


class Ledger:
    def __init__(self, price_table: PriceTable) -> None:
        self.charges: dict[str, Charge] = {}
        self.unmeasured = 0  # responses that came with no usage
        self._price_table = price_table
        self._nano_usd = 0  # whole numbers, so that the order of files cannot change the total
        self._unpriced: Counter[str] = Counter()

    def record(self, key: str, charge: Charge) -> None:
        earlier = self.charges.get(key)
        if earlier is not None:
            if not charge.supersedes(earlier):
                return
            self._tally(earlier, -1)
        self.charges[key] = charge
        self._tally(charge, 1)

    def withdraw_if_unmeasured(self, key: str) -> None:
        if (charge := self.charges.get(key)) and not charge.bill:
            self._tally(self.charges.pop(key), -1)

    @property
    def priced_usd(self) -> float:
        """The total, less any models without a price."""
        return self._nano_usd / 1e9

    @property
    def unpriced_models(self) -> list[str]:
        return sorted(+self._unpriced)

    def _tally(self, charge: Charge, sign: int) -> None:
        if charge.inherited:
            return
        if not charge.bill:
            self.unmeasured += sign
        for usage in charge.bill:
            cost = self._price_table.cost(usage)
            if cost is None:
                self._unpriced[usage.model] += sign
            else:
                self._nano_usd += sign * round(cost * 1e9)
