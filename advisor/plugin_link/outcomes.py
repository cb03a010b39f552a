"""What came of each order, and what it really cost."""

from msgspec import Struct

from advisor import words
from advisor.claude.plugin_heartbeat import STOPPED_BY_ESCAPE
from advisor.moves import actions
from advisor.moves.actions import Action, Compact, Ping
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import Answer
from advisor.pricing.price_table import PriceTable
from advisor.session.meter.cache_clock import WHOLE_READ
from advisor.usage import Tokens, Usage

MOVED_ON = "The session has moved on since this was priced."
# After one of these refusals, it is certain that nothing was billed.
REFUSALS = {
    "busy": "Claude is working.",
    "dialog": "The session is showing a dialog. Answer that first.",
    "moved-on": MOVED_ON,
    "behind": "This terminal has not seen the session's latest turns, which another one added. /resume it first.",
    "stopped": STOPPED_BY_ESCAPE,
    "late": "The order came too late.",
    "menu": "Claude Code's rewind menu is open.",
    "nothing-to-fork": "A session that was resumed, cleared or compacted cannot be pinged until its next reply.",
    "other-model": "The next request will use another model than the one that has this conversation cached.",
    "interrupted": "After an interrupted turn, a ping would refresh only part of the cache.",
    "api-error": "The API refused it.",
    "skipped": "The conversation is as it was.",
    "vetoed": "A hook stopped it.",
    "unsupported": "This release of Claude Code cannot do that for a plugin.",
}
# After these, or any refusal that we do not know, the request may have been billed all the same.
_UNCERTAIN_REFUSALS = {
    mailbox.PENDING: "The plugin has not said what came of it.",
    "no-answer": "The API did not answer before the cache would have expired.",
}


class Outcome(Struct, frozen=True):
    action_type: type[Action]
    at: float
    refusal: str | None  # why it was not done
    tokens: Tokens | None  # None where the order made no request, or the client gave no counts
    estimate_usd: float | None
    billed_usd: float | None
    counted_usd: float  # against the caps: the bill, or where that is unknown, what was reserved
    fell_short: bool  # it was a ping, and it read less than was cached
    run: float | None  # when the keep-warm run that it belongs to began
    is_automatic: bool
    successor: str | None
    report: str  # the plugin's own line about what it did, if it gave one

    @property
    def text(self) -> str:
        if self.refusal:
            return self.refusal
        done = "The ping missed part of the cache." if self.fell_short else self.action_type.done
        if self.tokens is None and not self.estimate_usd:
            return self.report or done
        return f"{done} It cost {words.usd(self.billed_usd)} (estimated {words.usd(self.estimate_usd)})."


def of_answer(answer: Answer, price_table: PriceTable) -> Outcome | None:
    """None for an order that asked for no action."""
    record = answer.record
    action_type = actions.type_of(record.verb or "")
    if action_type is None:
        return None

    tokens = _tokens(answer)
    billed_usd = None
    if tokens:
        billed_usd = price_table.cost(Usage(answer.model or record.model, tokens, record.fast, record.region))
    tokens_read = tokens.read if tokens else 0
    return Outcome(
        action_type=action_type,
        at=answer.at,
        refusal=_refusal_text(answer),
        tokens=tokens,
        estimate_usd=record.estimate_usd,
        billed_usd=billed_usd,
        counted_usd=_counted_usd(answer, action_type, billed_usd),
        fell_short=action_type is Ping and not answer.refusal and tokens_read < WHOLE_READ * record.cached,
        run=record.run,
        is_automatic=record.is_automatic,
        successor=answer.successor,
        report=words.one_line(answer.detail, 300),
    )


def of_answers(answers: list[Answer], price_table: PriceTable) -> list[Outcome]:
    return list(filter(None, (of_answer(answer, price_table) for answer in answers)))


def of_session(session_id: str, price_table: PriceTable) -> list[Outcome]:
    """Oldest first."""
    return of_answers(mailbox.answers_of(session_id), price_table)


def pings(among: list[Outcome]) -> list[Outcome]:
    """The pings that were billed, or may have been."""
    return [each for each in among if each.action_type is Ping and each.counted_usd]


def spent(among: list[Outcome]) -> float:
    """What they count for against the caps."""
    return sum(each.counted_usd for each in among)


def _tokens(answer: Answer) -> Tokens | None:
    billed = answer.usage
    if billed is None:
        return None
    written = billed.cache_creation_input_tokens
    for_an_hour = answer.record.writes_for_an_hour
    return Tokens(
        read=billed.cache_read_input_tokens,
        write_5m=0 if for_an_hour else written,
        write_1h=written if for_an_hour else 0,
        input=billed.input_tokens,
        output=billed.output_tokens,
    )


def _refusal_text(answer: Answer) -> str | None:
    if not answer.refusal:
        return None
    cause = (REFUSALS | _UNCERTAIN_REFUSALS).get(answer.refusal, "Claude Code could not do it.")
    if answer.detail:
        return f"{cause} ({words.one_line(answer.detail, 300)})"
    return cause


def _counted_usd(answer: Answer, action_type: type[Action], billed_usd: float | None) -> float:
    """The caps cover every ping, and the compaction that ends a keep-warm run."""
    record = answer.record
    is_capped = action_type is Ping or (action_type is Compact and record.run is not None)
    if not is_capped:
        return 0
    if billed_usd is not None:
        return billed_usd
    if answer.refusal in REFUSALS:
        return 0
    return record.reserved_usd or record.estimate_usd or 0
