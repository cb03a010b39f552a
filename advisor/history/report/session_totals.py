"""Adds up the spend of each session, and finds what most of it went on."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from advisor.history import titles
from advisor.history.digest import Digest
from advisor.history.report import spend_totals
from advisor.history.report.restarts_and_compactions import Restart
from advisor.history.report.spend_totals import SpendLine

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
    spend: SpendLine
    usd_by_cause: dict[str, float]  # The keys are those of `MEANINGS`, and the parts add up to the priced spend.
    began_with_brief: bool

    def read_title(self) -> str | None:
        return titles.read(Path(os.fsdecode(self.path)), self.title_offsets)

    @property
    def main_cause(self) -> str | None:
        if not self.spend.priced_usd:
            return None
        return max(self.usd_by_cause, key=self.usd_by_cause.__getitem__)


class PricedTranscript(Struct, frozen=True):
    digest: Digest
    lines_by_source: dict[str, list[SpendLine]]


def by_session(transcripts: Sequence[PricedTranscript], restarts: Sequence[Restart]) -> list[SessionSpend]:
    """A session that moved to another folder can have two transcripts, which make one row."""
    copies: dict[str, list[PricedTranscript]] = defaultdict(list)
    for transcript in transcripts:
        if transcript.digest.charges:
            copies[transcript.digest.session].append(transcript)
    lost_usd: dict[str, float] = defaultdict(float)
    for restart in restarts:
        lost_usd[restart.session] += restart.extra_usd or 0
    return [_row(each, lost_usd[session]) for session, each in copies.items()]


def _row(copies: list[PricedTranscript], lost_usd: float) -> SessionSpend:
    lines_by_source: dict[str, list[SpendLine]] = defaultdict(list)
    times = []
    for copy in copies:
        times += [charge.at for charge in copy.digest.charges.values() if charge.at is not None]
        for source, lines in copy.lines_by_source.items():
            lines_by_source[source] += lines
    spends = {source: spend_totals.total(lines) for source, lines in lines_by_source.items()}

    usd_by_cause = {source: spend.priced_usd for source, spend in spends.items() if source != "main"}
    main = spends.get("main")
    if main:
        usd_by_class = dict(zip(spend_totals.CLASSES, main.usd_by_class, strict=True))
        usd_by_cause["context"] = usd_by_class["read"]
        usd_by_cause["output"] = usd_by_class["output"]
        usd_by_cause["lost cache"] = lost_usd
        usd_by_cause["input"] = main.priced_usd - usd_by_class["read"] - usd_by_class["output"] - lost_usd

    latest = max((copy.digest for copy in copies), key=lambda each: each.ended)
    return SessionSpend(
        session=latest.session,
        project=latest.project,
        path=latest.path,
        title_offsets=latest.title_offsets,
        first_at=min(times, default=None),
        last_at=max(times, default=None),
        spend=spend_totals.total(spends.values()),
        usd_by_cause=usd_by_cause,
        began_with_brief=latest.began_with_brief,
    )
