"""The records in the account of what the advisor saved or lost."""

from typing import Literal

from msgspec import Struct

from advisor import words

Kind = Literal["trim", "compact", "handoff", "clear", "rewind", "ping", "stopped compaction"]


def saved_or_lost(net_usd: float) -> str:
    """An estimate in words, such as "saved about $4.10" or "lost about $0.84". A loss is never called a saving."""
    verb = "saved" if net_usd >= 0 else "lost"
    amount = abs(net_usd)
    if amount < 0.005:
        return f"{verb} {words.usd(amount)}"
    return f"{verb} about {words.usd(amount)}"


class AccountEntry(Struct, frozen=True):
    """One move, one stopped compaction, or all the pings of one pause."""

    kind: Kind
    session: str
    at: float
    count: int
    paid_usd: float  # Measured: the bill for the pings or the summary.
    # Estimated: how much more the requests that followed would have cost otherwise. It can be negative.
    avoided_usd: float | None
    requests: int  # How many requests followed, up to the next reset.
    note: str  # What came of it, in a few words.
    is_automatic: bool = False
    is_settled: bool = True  # False while later requests can still change the result much.
    is_shared: bool = False  # It led straight to a move, and any gain is counted under that.

    @property
    def name(self) -> str:
        if self.kind == "ping":
            return words.count(self.count, "ping")
        return self.kind

    @property
    def net_usd(self) -> float | None:
        """An estimate, which is negative for a loss."""
        if self.avoided_usd is None:
            return None
        return self.avoided_usd - self.paid_usd


class Account(Struct, frozen=True):
    since: float
    entries: tuple[AccountEntry, ...] = ()  # Latest first.

    @property
    def paid_usd(self) -> float:
        return sum((entry.paid_usd for entry in self.entries), 0.0)

    @property
    def avoided_usd(self) -> float:
        """An entry whose effect is unknown adds nothing here, while its bill still counts."""
        return sum((entry.avoided_usd or 0 for entry in self.entries), 0.0)

    @property
    def net_usd(self) -> float:
        return self.avoided_usd - self.paid_usd

    @property
    def unknown(self) -> int:
        return sum(entry.avoided_usd is None for entry in self.entries)

    @property
    def verdict(self) -> str:
        """Such as "saved about $4.10" or "lost about $0.03"."""
        if not self.entries:
            return "made no move"
        if self.unknown == len(self.entries) and not self.paid_usd:
            return "saved an unknown amount"
        return saved_or_lost(self.net_usd)

    def starting(self, since: float) -> "Account":
        return Account(since, tuple(entry for entry in self.entries if entry.at >= since))
