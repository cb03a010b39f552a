"""Reads one session and reduces it to a `Digest`: its figures, without the conversation."""

import os
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec import Struct, field

from advisor import words
from advisor.claude.transcript import subagents
from advisor.history.additions import Additions, AdditionsWatch
from advisor.history.replay import trace
from advisor.history.replay.trace import Trace
from advisor.pricing import priors
from advisor.pricing.price_table import PriceTable
from advisor.session.history_records import Compaction, Rebuild, Request, UnloggedRequest
from advisor.session.meter.ledger import Charge
from advisor.session.meter.meter_reading import LearnedSizes
from advisor.session.reader import Reader


class Digest(Struct):
    session: str
    project: str
    path: bytes = b""
    title_offsets: tuple[int, ...] = ()  # The title is the user's text, so only its place is kept.
    ended: float = 0
    charges: dict[str, Charge] = field(default_factory=dict)
    subagent_types: dict[str, str] = field(default_factory=dict)  # The keys are the same as in `charges`.
    last_request: str = ""
    # These three stay in MessagePack until they are needed, to spare memory.
    packed_requests: bytes = b""
    packed_additions: bytes = b""
    packed_trace: bytes = b""
    rebuilds: list[Rebuild] = field(default_factory=list)
    compactions: list[Compaction] = field(default_factory=list)
    unlogged: list[UnloggedRequest] = field(default_factory=list)
    learned: LearnedSizes = LearnedSizes()
    extended: bool = False
    began_with_brief: bool = False
    skipped_lines: int = 0
    is_unread: bool = False  # True if the session has no charges only because reading failed.
    problem: str | None = None

    @property
    def transcript(self) -> Path:
        return Path(os.fsdecode(self.path))

    def requests(self) -> list[Request]:
        if not self.packed_requests:
            return []
        return msgspec.msgpack.decode(self.packed_requests, type=list[Request])

    def additions(self) -> list[Additions]:
        """One for each request."""
        if not self.packed_additions:
            return []
        return msgspec.msgpack.decode(self.packed_additions, type=list[Additions])

    def trace(self) -> Trace:
        if not self.packed_trace:
            return Trace(0, [])
        return msgspec.msgpack.decode(self.packed_trace, type=Trace)

    @property
    def shared(self) -> int:
        """The tokens of the system prompt and the tools, which stay cached through a reset."""
        return self.learned.shared or round(priors.SHARED_SHARE * (self.learned.startup or priors.STARTUP))

    @property
    def rebuilt(self) -> int:
        """The size of the context, in tokens, to expect after a compaction."""
        return (self.learned.startup or priors.STARTUP) + priors.REBUILD


PricesOf = Callable[[Digest], PriceTable]


def of_transcript(path: Path, price_table: PriceTable, subagent_files: list[str] | None = None) -> Digest:
    """Reads a session's figures. Raises AdvisorError if the transcript cannot be read."""
    watch = AdditionsWatch()
    reader = Reader(path, price_table, purpose="figures", subagent_files=subagent_files, watch=watch.note)
    reader.load()
    session = reader.session
    meter = session.meter
    charges = session.ledger.charges
    types = _subagent_types(path, charges, reader.file_of)
    unlogged = list(session.unlogged)
    if subagents.SUGGESTIONS in types.values():
        # This client logs suggested prompts as subagents, so an estimate would count each suggestion twice.
        unlogged = [each for each in unlogged if each.kind != "suggestion"]
    return Digest(
        session=words.one_line(session.id),
        project=session.home or subagents.folder_of(path) or words.one_line(path.parent.name),
        path=os.fsencode(path),
        title_offsets=reader.title_offsets,
        ended=session.last_activity or 0,
        charges=charges,
        subagent_types=types,
        last_request=meter.requests[-1].id if meter.requests else "",
        packed_requests=msgspec.msgpack.encode(meter.requests),
        packed_trace=msgspec.msgpack.encode(trace.of_session(session, watch.by_request)),
        packed_additions=msgspec.msgpack.encode(watch.by_request),
        rebuilds=meter.misses.rebuilds,
        compactions=meter.compactions.all,
        unlogged=unlogged,
        learned=meter.learner.learned,
        extended=meter.extended,
        began_with_brief=any(prompt.follows == "handoff" for prompt in session.prompts.all[:2]),
        skipped_lines=reader.skipped_lines,
        is_unread=not charges and not reader.spend_is_known,
        problem=next(iter(reader.unreadable), None),
    )


def left_out(problem: str, path: Path | None = None) -> Digest:
    """An empty digest that stands for a transcript or folder that could not be read."""
    return Digest(session="", project="", path=os.fsencode(path or ""), is_unread=True, problem=words.problem(problem))


def _subagent_types(path: Path, charges: dict[str, Charge], file_of: dict[str, str]) -> dict[str, str]:
    """The type of subagent behind each charge, from the subagent's own file or else from the parent's transcript."""
    main_file = str(path)
    file_by_charge = {
        key: file_of.get(key, main_file) for key, charge in charges.items() if charge.source == "subagent"
    }
    subagent_files = set(file_by_charge.values()) - {main_file}
    if path.name.startswith("agent-"):  # A subagent's transcript is read alone when its parent session is gone.
        subagent_files.add(main_file)
    type_by_file = {name: subagents.type_in_file(Path(name)) for name in subagent_files}

    in_parent = {}
    if not all(type_by_file.get(name) for name in file_by_charge.values()):
        in_parent = subagents.types_in_parent(path)
    for name in subagent_files:
        if not type_by_file[name]:
            type_by_file[name] = in_parent.get(subagents.agent_id(Path(name)))

    types = {}
    for key, name in file_by_charge.items():
        kind = type_by_file.get(name) or in_parent.get(key)
        if kind:
            types[key] = kind
    return types
