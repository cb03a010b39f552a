"""The five moves priced for a session as it stands. The guard needs no more than this."""

from collections.abc import Sequence

from msgspec import Struct

from advisor.advice.reconcile import reconcile
from advisor.brief.compose import compose
from advisor.config import Setup
from advisor.pricing.moves import Move, MoveName, Pricer
from advisor.pricing.position import Hints, Surroundings, locate
from advisor.session.session import Session
from advisor.session.work import Turn


class Quote(Struct, frozen=True):
    pricer: Pricer
    moves: dict[MoveName, Move]
    turns: Sequence[Turn]
    target: Turn | None
    brief: str


def rewind_targets(turns: Sequence[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.prefix is not None]


def quote(session: Session, now: float, setup: Setup, around: Surroundings, hints: Hints) -> Quote:
    snapshot, turns = reconcile(session, around.figures)
    pricer = Pricer(locate(snapshot, now, setup, around, hints))
    by_number = {turn.number: turn for turn in rewind_targets(turns)}
    dead_end = snapshot.progress.dead_end
    wanted = (hints.rewind_to, dead_end.turn if dead_end else None, max(by_number, default=None))
    target = next((by_number[number] for number in wanted if number in by_number), None)
    chars_per_token = setup.prices.chars_per_token(pricer.position.snapshot.model)
    brief = hints.brief or compose(session, turns, round(setup.config.brief.budget_tokens * chars_per_token))
    moves = pricer.all(target.prefix if target else None, round(len(brief) / chars_per_token))
    return Quote(pricer, moves, turns, target, brief)
