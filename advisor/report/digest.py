"""A session reduced to its figures."""

from pathlib import Path

from msgspec import Struct, field

from advisor import words
from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable
from advisor.session.ledger import Charge
from advisor.session.meter_reading import LearnedSizes
from advisor.session.reader import Reader
from advisor.session.records import Compaction, Rebuild, Request, UnloggedRequest
from advisor.transcript import subagents


class Digest(Struct):
    session: str
    project: str
    ended: float = 0
    charges: dict[str, Charge] = field(default_factory=dict)
    subagent_types: dict[str, str] = field(default_factory=dict)  # by the charge's key, where known
    requests: list[Request] = field(default_factory=list)
    rebuilds: list[Rebuild] = field(default_factory=list)
    compactions: list[Compaction] = field(default_factory=list)
    unlogged: list[UnloggedRequest] = field(default_factory=list)
    learned: LearnedSizes = LearnedSizes()
    skipped_lines: int = 0
    is_unread: bool = False  # it has no charges because they could not be read
    problem: str | None = None

    @property
    def rebuilt(self) -> int:
        """The context to expect after a compaction."""
        return (self.learned.startup or priors.STARTUP) + priors.REBUILD


def digest(path: Path, price_table: PriceTable, subagent_files: list[str] | None = None) -> Digest:
    """Raises AdvisorError."""
    reader = Reader(path, price_table, purpose="figures", subagent_files=subagent_files)
    reader.load()
    session, meter = reader.session, reader.session.meter
    charges = session.ledger.charges
    types = _subagent_types(path, charges, reader.file_of)
    is_logged = subagents.SUGGESTIONS in types.values()
    return Digest(
        session=words.one_line(session.id),
        project=session.home or subagents.folder_of(path) or words.one_line(path.parent.name),
        ended=session.last_activity or 0,
        charges=charges,
        subagent_types=types,
        requests=meter.requests,
        rebuilds=meter.misses.rebuilds,
        compactions=meter.compactions.all,
        unlogged=[each for each in meter.unlogged if not (is_logged and each.kind == "suggestion")],
        learned=meter.learner.learned,
        skipped_lines=reader.skipped_lines,
        is_unread=not charges and not reader.spend_is_known,
        problem=next(iter(reader.unreadable), None),
    )


def left_out(problem: str) -> Digest:
    return Digest("", "", is_unread=True, problem=words.one_line(problem, 500))


def without_inherited(alone: Digest) -> Digest:
    """As in `status`, a branch is not charged for what its parent paid."""
    branched = max((charge.at or 0 for charge in alone.charges.values() if charge.inherited), default=0)
    alone.charges = {key: charge for key, charge in alone.charges.items() if not charge.inherited}
    alone.unlogged = [each for each in alone.unlogged if each.at is None or each.at > branched]
    return alone


def _subagent_types(path: Path, charges: dict[str, Charge], file_of: dict[str, str]) -> dict[str, str]:
    files = {key: file_of.get(key, str(path)) for key, charge in charges.items() if charge.source == "subagent"}
    by_file = {name: subagents.type_in_file(Path(name)) for name in set(files.values()) if name != str(path)}
    if path.name.startswith("agent-"):  # its session is gone
        by_file[str(path)] = subagents.type_in_file(path)
    in_parent = {} if all(map(by_file.get, files.values())) else subagents.types_in_parent(path)
    by_file = {name: kind or in_parent.get(subagents.agent_id(Path(name))) for name, kind in by_file.items()}
    return {key: kind for key, name in files.items() if (kind := by_file.get(name) or in_parent.get(key))}
