"""Adds up the spend of each session, and finds what most of it went on."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.report import session_titles, spend_totals
from advisor.report.restarts_and_compactions import Restart
from advisor.report.session_figures import Digest
from advisor.report.spend_totals import Spend
from advisor.session.ledger import Charge

MEANINGS = {
    "context": "carrying context",
    "input": "new input",
    "output": "Claude's output",
    "lost cache": "lost cache",
    "subagent": "subagents",
    "compaction": "compactions",
    "other": "pings and other calls",
}


class SessionSpend(Struct, frozen=True):
    session: str
    project: str
    path: bytes
    title_offsets: tuple[int, ...]
    first_at: float | None
    last_at: float | None
    spend: Spend
    usd_by_cause: dict[str, float]  # The keys are those of `MEANINGS`, and the parts add up to the priced spend.

    def read_title(self) -> str | None:
        return session_titles.read(Path(os.fsdecode(self.path)), self.title_offsets)

    @property
    def main_cause(self) -> str | None:
        if not self.spend.priced_usd:
            return None
        return max(self.usd_by_cause, key=self.usd_by_cause.__getitem__)


def by_session(digests: Sequence[Digest], price_table: PriceTable, restarts: Sequence[Restart]) -> list[SessionSpend]:
    """A session that moved to another folder can have two transcripts, which make one row."""
    copies: dict[str, list[Digest]] = defaultdict(list)
    for digest in digests:
        if digest.charges:
            copies[digest.session].append(digest)
    lost_usd: dict[str, float] = defaultdict(float)
    for restart in restarts:
        lost_usd[restart.session] += restart.extra_usd or 0
    return [_row(each, price_table, lost_usd[session]) for session, each in copies.items()]


def _row(copies: list[Digest], price_table: PriceTable, lost_usd: float) -> SessionSpend:
    charges_by_source: dict[str, list[Charge]] = defaultdict(list)
    times = []
    for digest in copies:
        for charge in digest.charges.values():
            charges_by_source[charge.source].append(charge)
            if charge.at is not None:
                times.append(charge.at)
    spends = {source: spend_totals.of_charges(each, price_table) for source, each in charges_by_source.items()}

    usd_by_cause = {source: spend.priced_usd for source, spend in spends.items() if source != "main"}
    main = spends.get("main")
    if main:
        usd_by_class = dict(zip(spend_totals.CLASSES, main.usd_by_class, strict=True))
        usd_by_cause["context"] = usd_by_class["read"]
        usd_by_cause["output"] = usd_by_class["output"]
        usd_by_cause["lost cache"] = lost_usd
        usd_by_cause["input"] = main.priced_usd - usd_by_class["read"] - usd_by_class["output"] - lost_usd

    latest = max(copies, key=lambda each: each.ended)
    return SessionSpend(
        session=latest.session,
        project=latest.project,
        path=latest.path,
        title_offsets=latest.title_offsets,
        first_at=min(times, default=None),
        last_at=max(times, default=None),
        spend=spend_totals.total(spends.values()),
        usd_by_cause=usd_by_cause,
    )
