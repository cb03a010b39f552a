"""What each prompt of a session cost, including old and rewound prompts.

The `priced_usd` of the rows add up to the session's spend. A subagent belongs to the prompt that started it, and a
compaction or a ping to the prompt before it. If something was billed before the first prompt, the first row holds
that, and has no text. The work grows with the prompts and not the requests, so it can be done after each request.
"""

from collections import defaultdict
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from advisor import words
from advisor.pricing.price_table import PriceTable
from advisor.session import loop_costs
from advisor.session.loop_costs import LoopCost
from advisor.session.meter.cache_misses import REWIND
from advisor.session.meter.ledger import Ledger, Subtotal
from advisor.session.session import Session
from advisor.usage import sum_if_known

ResetKind = Literal["trim", "compaction", "clear", "handoff", "rewind"]


class CacheLoss(Struct, frozen=True):
    cause: str  # `cache_loss_causes.meaning` puts the cause into words.
    tokens: int
    extra_usd: float | None  # The cost beyond reading the same tokens. It is part of the prompt's cost.


class PromptCost(Struct, frozen=True):
    turn_id: str  # The same as `Turn.id`, which rewinds go by.
    text: str  # The start of the prompt on one line, with its secrets masked. Never treat it as markup.
    at: float | None
    usd: float | None  # None if a response has no price or no token counts.
    priced_usd: float  # The part of the cost that is known.
    requests: int  # The requests of the main conversation.
    context_before: int | None  # None if no request measured the size.
    context_after: int | None
    cache_losses: tuple[CacheLoss, ...]
    # A clear, a handoff or a rewind came just before the prompt. A trim or a compaction came during or after it.
    resets: tuple[ResetKind, ...]
    subagents: int
    subagent_usd: float  # This and the next two are parts of `priced_usd`.
    compaction_usd: float
    other_usd: float  # Keep-warm pings, and the client's other logged calls.
    is_rewound: bool  # A rewind dropped the prompt from the conversation.
    is_inherited: bool  # The prompt was copied from another session, which paid for it.
    loops: tuple[LoopCost, ...] = ()  # Their cost is part of the prompt's.

    @property
    def context_added(self) -> int | None:
        """Negative if a trim or a compaction took away more than the prompt added."""
        if self.context_before is None or self.context_after is None:
            return None
        return self.context_after - self.context_before

    @property
    def cache_loss_usd(self) -> float | None:
        return sum_if_known([loss.extra_usd for loss in self.cache_losses])

    @property
    def loop_note(self) -> str:
        calls = sum(loop.calls for loop in self.loops)
        return f"loop of {calls:,} calls for {words.usd(sum_if_known([loop.usd for loop in self.loops]))}"


class _PromptBill(Struct):
    nano_usd: dict[str, int]  # By the source of the charge.
    is_known: bool = True
    subagents: int = 0


def of_session(session: Session, price_table: PriceTable, ledger: Ledger | None = None) -> tuple[PromptCost, ...]:
    """Pass a `ledger` to count only some of the session's charges."""
    ledger = ledger or session.ledger
    bills = _bills(session, ledger)
    losses = _cache_losses(session, price_table, ledger)
    resets = _resets(session)
    loops = _loops(session)
    rows = []
    for index in range(len(session.prompts.all)):
        if index > 0 or index in bills:
            row = _row(session, ledger, index, bills[index], losses[index], resets[index])
            rows.append(replace(row, loops=tuple(loops[index])) if index in loops else row)
    return tuple(rows)


def _row(
    session: Session, ledger: Ledger, index: int, bill: _PromptBill, losses: list[CacheLoss], resets: list[ResetKind]
) -> PromptCost:
    prompts = session.prompts.all
    prompt = prompts[index]
    requests = session.meter.requests
    end = len(requests)
    if index + 1 < len(prompts):
        end = prompts[index + 1].request

    before = prompt.context
    after = before
    is_inherited = False
    if end > prompt.request:
        last = requests[end - 1]
        after = last.usage.tokens.context + last.usage.tokens.output
        before = before or requests[prompt.request].usage.tokens.context
        charge = ledger.charges.get(last.id)
        is_inherited = charge is not None and charge.inherited

    priced_usd = sum(bill.nano_usd.values()) / 1e9
    return PromptCost(
        turn_id=prompt.turn_id,
        text=prompt.text,
        at=prompt.at,
        usd=priced_usd if bill.is_known else None,
        priced_usd=priced_usd,
        requests=end - prompt.request,
        context_before=before,
        context_after=after,
        cache_losses=tuple(losses),
        resets=tuple(resets),
        subagents=bill.subagents,
        subagent_usd=bill.nano_usd.get("subagent", 0) / 1e9,
        compaction_usd=bill.nano_usd.get("compaction", 0) / 1e9,
        other_usd=bill.nano_usd.get("other", 0) / 1e9,
        is_rewound=prompt.turn_number in session.work.rewound,
        is_inherited=is_inherited,
    )


def _bills(session: Session, ledger: Ledger) -> dict[int, _PromptBill]:
    bills: dict[int, _PromptBill] = defaultdict(lambda: _PromptBill({}))
    for (caused_at, source), subtotal in ledger.subtotals.items():
        if subtotal.charges:
            _add(bills[session.prompts.index_at(caused_at)], source, subtotal)
    return bills


def _add(bill: _PromptBill, source: str, subtotal: Subtotal) -> None:
    bill.nano_usd[source] = bill.nano_usd.get(source, 0) + subtotal.nano_usd
    if subtotal.unknown:
        bill.is_known = False
    if source == "subagent":  # All of a subagent's charges share one time of cause, and so one subtotal.
        bill.subagents += 1


def _cache_losses(session: Session, price_table: PriceTable, ledger: Ledger) -> dict[int, list[CacheLoss]]:
    losses: dict[int, list[CacheLoss]] = defaultdict(list)
    for rebuild in session.meter.misses.rebuilds:
        charge = ledger.charges.get(rebuild.request.id)
        if charge is None or charge.inherited or rebuild.cause == REWIND:
            continue
        extra_usd = rebuild.extra_usd(price_table.tariff_for(rebuild.request.usage))
        index = session.prompts.index_of_request(rebuild.index)
        losses[index].append(CacheLoss(rebuild.cause, rebuild.tokens, extra_usd))
    return losses


def _resets(session: Session) -> dict[int, list[ResetKind]]:
    resets: dict[int, list[ResetKind]] = defaultdict(list)
    for index, prompt in enumerate(session.prompts.all):
        if prompt.follows == "clear" or prompt.follows == "handoff" or prompt.follows == "rewind":
            resets[index].append(prompt.follows)
    for number, compaction in enumerate(session.meter.compactions.all):
        index = session.prompts.index_of_compaction(number)
        resets[index].append("compaction" if compaction.has_summary else "trim")
    return resets


def _loops(session: Session) -> dict[int, list[LoopCost]]:
    loops: dict[int, list[LoopCost]] = defaultdict(list)
    agents_began = {agent.id: agent.began for agent in session.agents.values()}
    for loop in loop_costs.all_loops(session):
        agent_began = agents_began.get(loop.agent_id or "")
        loops[session.prompts.index_at(agent_began or loop.started)].append(loop)
    return loops
