"""What a report on one session adds: the cost of each prompt, and of the items that it carried."""

from pathlib import Path

from msgspec import Struct

from advisor.baseline.price_table import PriceTable
from advisor.report import item_costs, prompt_costs
from advisor.report.item_costs import ItemCost
from advisor.report.prompt_costs import PromptCost
from advisor.report.session_figures import Digest
from advisor.session import reader
from advisor.session.ledger import Ledger


class SessionDetail(Struct, frozen=True):
    home: str
    prompts: dict[int, PromptCost]  # Each prompt is under its number, which counts from 1.
    items: tuple[ItemCost, ...]


def read(path: Path, counted: Digest, price_table: PriceTable, since: float | None) -> SessionDetail:
    """Only the charges left in `counted` are shared out, so that the prompts add up to the report's total."""
    session = reader.read_for_advice(path, price_table).session
    ledger = Ledger(price_table)
    for key, charge in counted.charges.items():
        ledger.record(key, charge)
    rows = prompt_costs.of_session(session, price_table, ledger)
    first_number = len(session.prompts.all) - len(rows)
    prompts = {}
    for number, prompt in enumerate(rows, first_number):
        if prompt.usd != 0 or (prompt.at or 0) >= (since or 0):
            prompts[number] = prompt
    return SessionDetail(session.home, prompts, item_costs.in_whole_session(session, price_table))
