"""The report on one session, which adds the cost of each prompt and of the items that the session carried."""

from collections import Counter
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from advisor.claude.sessions import project_transcripts
from advisor.history import digest, forks
from advisor.history.digest import Digest
from advisor.history.library import Library
from advisor.history.report import build, item_costs, prompt_costs, spend_totals
from advisor.history.report.build import Report
from advisor.history.report.item_costs import ItemCost
from advisor.history.report.prompt_costs import PromptCost
from advisor.pricing.price_table import PriceTable
from advisor.session import reader
from advisor.session.meter.ledger import Charge, Ledger
from advisor.session.session import Session


class SessionDetail(Struct, frozen=True):
    digest: Digest
    home: str
    prompts: dict[int, PromptCost]  # Each prompt is under its number, which counts from 1.
    items: tuple[ItemCost, ...]
    copied_usd: float  # What the responses that this session shares with others cost. Those sessions count it.
    copied_from: tuple[str, ...]


def report(path: Path, library: Library, since: float | None) -> tuple[Report, SessionDetail]:
    """A fork pays only for its own work here, as it does among all sessions. Raises AdvisorError."""
    price_table = library.setup_of(path).price_table
    own = digest.of_transcript(path, price_table)
    every_charge = dict(own.charges)
    neighbours = _neighbours(own, library)
    forks.settle([own, *neighbours])
    forks.drop_inherited(own)
    copied = {key: charge for key, charge in every_charge.items() if key not in own.charges}
    payers = Counter({each.session: len(each.charges.keys() & copied.keys()) for each in neighbours})
    forks.settle([own], since)
    made = build.of_digests([own], library, since)

    session = reader.read(path, price_table).session
    recent_copies = [charge for charge in copied.values() if (charge.at or 0) >= (since or 0)]
    detail = SessionDetail(
        digest=own,
        home=session.home,
        prompts=_prompts(session, own.charges, copied, price_table, since),
        items=item_costs.in_whole_session(session, price_table),
        copied_usd=spend_totals.of_charges(recent_copies, price_table).priced_usd,
        copied_from=tuple(name for name, count in payers.most_common() if count),
    )
    return made, detail


def _neighbours(own: Digest, library: Library) -> list[Digest]:
    """The project's other sessions that could share responses with this one. Most forks do not mark their copies."""
    path = own.transcript
    if path.parent.parent.name != "projects":
        return []
    began = min((charge.at or 0 for charge in own.charges.values()), default=0)
    others = [files for files in library.under([path.parent], began) if files.path.stem != path.stem]
    return library.read([files for files in others if project_transcripts.is_session_file(files.path.name)])


def _prompts(
    session: Session,
    counted: dict[str, Charge],
    copied: dict[str, Charge],
    price_table: PriceTable,
    since: float | None,
) -> dict[int, PromptCost]:
    """Only the counted charges are shared out, so that the prompts add up to the report's total."""
    ledger = Ledger(price_table)
    for key, charge in counted.items():
        ledger.record(key, charge)
    for key, charge in copied.items():
        ledger.record(key, replace(charge, inherited=True))
    rows = prompt_costs.of_session(session, price_table, ledger)
    first_number = len(session.prompts.all) - len(rows)
    prompts = {}
    for number, prompt in enumerate(rows, first_number):
        if prompt.usd != 0 or (prompt.at or 0) >= (since or 0):
            prompts[number] = prompt
    return prompts
