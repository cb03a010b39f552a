"""What came of each order, and what it really cost."""

from datetime import datetime, time
from itertools import groupby

from msgspec import Struct

from advisor import words
from advisor.acting import mailbox
from advisor.acting.protocol import Answer, Deed
from advisor.baseline.table import PriceTable
from advisor.moves.receipts import Receipt
from advisor.session.clock import WHOLE_READ
from advisor.usage import Tokens, Usage

MOVED_ON = "The session has moved on since this was priced."
_REFUSALS = {
    "busy": "Claude is working.",
    "dialog": "The session is showing a dialog. Answer that first.",
    "moved-on": MOVED_ON,
    "late": "The order came too late.",
    "first-prompt": "The plugin cannot rewind to the first prompt. Clear, or type /rewind in Claude Code.",
    "nothing-to-fork": "A session that was resumed or cleared cannot be pinged until its next reply.",
    "vetoed": "A hook stopped it.",
    "unsupported": "This release of Claude Code cannot do that for a plugin.",
}
_DONE: dict[Deed | None, str] = {
    "compact": "Compacted.",
    "handoff": "Handed off: the new session starts from the brief.",
    "clear": "Cleared.",
    "rewind": "Rewound. Files were not restored.",
    "warm": "Pinged the cache.",
}


class Outcome(Struct, frozen=True):
    deed: Deed | None
    at: float
    refusal: str | None  # why it was not done
    tokens: Tokens | None  # None where the order made no request, or the client gave no figures
    estimate_usd: float | None
    billed_usd: float | None
    fell_short: bool  # a ping that read less than was cached
    absence: float | None
    successor: str | None

    @property
    def text(self) -> str:
        if self.refusal:
            return self.refusal
        done = "The ping missed part of the cache." if self.fell_short else _DONE[self.deed]
        if self.deed not in ("compact", "warm"):
            return done
        paid_for = "The summary" if self.deed == "compact" else "It"
        return f"{done} {paid_for} cost {words.usd(self.billed_usd)} (estimated {words.usd(self.estimate_usd)})."


def of_answer(answer: Answer, prices: PriceTable) -> Outcome:
    label, billed, tokens, refusal = answer.label, answer.usage, None, None
    if billed:
        written = billed.cache_creation_input_tokens
        tiers = (0, written) if label.writes_for_an_hour else (written, 0)
        tokens = Tokens(billed.cache_read_input_tokens, *tiers, billed.input_tokens, billed.output_tokens)
    if answer.refusal:
        cause = _REFUSALS.get(answer.refusal, "Claude Code could not do it.")
        refusal = f"{cause} ({words.one_line(answer.detail)})" if answer.detail else cause
    return Outcome(
        deed=label.deed,
        at=answer.at,
        refusal=refusal,
        tokens=tokens,
        estimate_usd=label.estimate_usd,
        billed_usd=prices.cost(Usage(label.model, tokens, label.fast, label.region)) if tokens else None,
        fell_short=label.deed == "warm" and not refusal and (tokens.read if tokens else 0) < WHOLE_READ * label.cached,
        absence=label.absence,
        successor=answer.successor,
    )


def of_session(session_id: str, prices: PriceTable) -> list[Outcome]:
    """Oldest first."""
    return [of_answer(each, prices) for each in mailbox.answers_of(session_id) if each.label.deed]


def pings(among: list[Outcome]) -> list[Outcome]:
    """Those that reached the API."""
    return [each for each in among if each.deed == "warm" and (each.tokens or not each.refusal)]


def spent(among: list[Outcome]) -> float:
    """For the caps. A request with no figures counts as its estimate, and never as nothing."""
    return sum((each.estimate_usd or 0) if each.billed_usd is None else each.billed_usd for each in among)


def spent_on_pings_today(now: float, prices: PriceTable) -> float:
    """In every session, since local midnight."""
    midnight = datetime.combine(datetime.fromtimestamp(now), time()).timestamp()
    return spent(pings([of_answer(each, prices) for each in mailbox.answers_since(midnight)]))


def ping_receipts(among: list[Outcome]) -> list[Receipt]:
    """Newest first, one for each absence or lone ping. The other moves have receipts from the transcript."""
    receipts = []
    for _, run in groupby(pings(among), key=lambda each: each.absence or each.at):
        group = list(run)
        estimate, billed = _total([each.estimate_usd for each in group]), _total([each.billed_usd for each in group])
        covers = words.count(len(group), "ping") + (", one missed" if group[-1].fell_short else "")
        receipts.append(Receipt("keep warm", group[-1].at, estimate, billed, covers, None, None, covers))
    return receipts[::-1]


def _total(amounts: list[float | None]) -> float | None:
    return None if None in amounts else sum(filter(None, amounts))
