"""The one path from a session to advice. The app, `status`, the board and the benchmarks all take it."""

from collections.abc import Iterator

from msgspec import Struct

from advisor import words
from advisor.advice import choose
from advisor.advice.choose import Recommendation
from advisor.advice.finding import KEEP_WARM, Case, Finding, Offer
from advisor.advice.quote import Quote, quote, rewind_targets
from advisor.brief.focus import focus_line
from advisor.config import Setup
from advisor.pricing.moves import Move, MoveName, Pricer
from advisor.pricing.position import Hints, Position, Surroundings, locate
from advisor.rules import registry
from advisor.session.contents import Breakdown
from advisor.session.session import Session
from advisor.session.snapshot import Snapshot
from advisor.usage import FIVE_MINUTES

_REPRICE_SECONDS = 10  # while the chance of a reply in time is falling


class RewindTarget(Struct, frozen=True):
    turn: int
    prompt: str
    at: float | None
    context_after: int
    usd: float | None
    shed: int
    cached: bool
    from_start: bool  # nothing of the conversation is kept, so there is nothing to be cached
    edited: tuple[str, ...]  # since that prompt


class Advice(Struct, frozen=True):
    position: Position
    moves: dict[MoveName, Move]
    commands: dict[MoveName, str | None]
    recommendation: Recommendation
    findings: tuple[Finding, ...]  # by money at stake
    targets: tuple[RewindTarget, ...]  # oldest first, as in Claude Code's menu
    target: RewindTarget | None  # the one that the rewind move is priced for
    contents: Breakdown
    brief: str
    cold_extra: float | None
    mean_remaining: float | None
    problems: tuple[str, ...]
    valid_until: float | None  # when the clock alone may change it


def advise(session: Session, now: float, setup: Setup, around: Surroundings, hints: Hints) -> Advice:
    quoted = quote(session, now, setup, around, hints)
    position, muted = quoted.pricer.position, _muted(setup, hints)
    contents = session.contents.breakdown(
        position.context, position.estimates.likely.startup, len(session.meter.requests)
    )
    case = Case(position, quoted.moves, quoted.pricer.horizon, setup, session, quoted.turns, contents, around)
    findings, problems = registry.check_all(case, muted)
    commands = _commands(session, quoted)
    chosen = choose.best(case, findings)
    if _only_growth_matters(session, position):
        earlier = _choices_back(session, setup, around, hints)
        held = choose.steady(earlier, compacted=position.snapshot.compactions > 0)
        if held is None or not case.moves[held.move or "continue"].unavailable:
            chosen = held and (choose.best(case, [each for each in findings if each.move == held.move]) or held)
    move = chosen.move if chosen and chosen.move else "continue"
    targets = _targets(session, quoted)
    return Advice(
        position=position,
        moves=quoted.moves,
        commands=commands,
        recommendation=Recommendation(move, chosen.message if chosen else choose.why_continue(case), commands[move]),
        findings=tuple(sorted(findings, key=lambda finding: -(finding.stake_usd or 0))),
        targets=targets,
        target=next((each for each in targets if quoted.target and each.turn == quoted.target.number), None),
        contents=contents,
        brief=quoted.brief,
        cold_extra=case.cold_extra,
        mean_remaining=case.horizon.mean_requests + 1 if case.horizon else None,
        problems=tuple(problems),
        valid_until=_valid_until(position),
    )


def _choices_back(session: Session, setup: Setup, around: Surroundings, hints: Hints) -> Iterator[Finding | None]:
    """Newest first. Steadiness must not keep alive a clear or a rewind that would now throw work away."""
    moved_on = False
    for mark in reversed(session.marks):
        choice = _choice_at(mark, setup, around, hints)
        yield None if moved_on and choice and choice.move in ("clear", "rewind") else choice
        moved_on |= mark.progress.moved_on


def _choice_at(mark: Snapshot, setup: Setup, around: Surroundings, hints: Hints) -> Finding | None:
    """What was best just after an earlier response."""
    pricer = Pricer(locate(mark, mark.touched or 0, setup, around, hints))
    dead_end = mark.progress.dead_end
    moves = pricer.all(dead_end.prefix if dead_end else None, setup.config.brief.budget_tokens)
    offer = Offer(pricer.position, moves, pricer.horizon, setup)
    return choose.best(offer, registry.propose(offer, _muted(setup, hints)))


def _muted(setup: Setup, hints: Hints) -> frozenset[str]:
    return hints.dismissed | setup.config.advice.disabled


def _only_growth_matters(session: Session, position: Position) -> bool:
    """The clock, the user's word and a rewind take effect at once; gradual change has to last."""
    hints, snapshot, marks = position.hints, position.snapshot, session.marks
    calm = position.cache.state == "warm" or (position.cache.state == "expiring" and snapshot.busy)
    spoken = hints.done or hints.wrong_path or hints.away_until is not None
    return calm and not spoken and bool(marks) and marks[-1].prefix == snapshot.prefix


def _commands(session: Session, quoted: Quote) -> dict[MoveName, str | None]:
    expiring = quoted.pricer.position.cache.state == "expiring"
    return {
        "continue": KEEP_WARM if expiring else None,
        "rewind": "/rewind",
        "compact": focus_line(quoted.turns, session.home),
        "clear": "/clear",
        "handoff": f"session-advisor handoff {words.shell_word(session.id)} --arm",
    }


def _targets(session: Session, quoted: Quote) -> tuple[RewindTarget, ...]:
    position, biller, targets = quoted.pricer.position, quoted.pricer.biller, []
    edited: dict[str, None] = {}
    for turn in reversed(rewind_targets(quoted.turns)):
        edited |= dict.fromkeys(words.relative(path, session.home) for path in turn.edited)
        if turn.prefix:
            after = biller.size_of(turn.prefix)
            target = RewindTarget(
                turn=turn.number,
                prompt=words.first_line(turn.prompt),
                at=turn.at,
                context_after=after,
                usd=position.tariff.cost(biller.rewound_request(turn.prefix)) if position.tariff else None,
                shed=max(0, position.context - after),
                cached=biller.holds(turn.prefix),
                from_start=turn.prefix.context is None,
                edited=tuple(edited),
            )
            targets.append(target)
    return tuple(reversed(targets))


def _valid_until(position: Position) -> float | None:
    moments = [position.cache.changes_at, position.hints.away_until]
    if position.cache.state == "expiring":
        moments.append(position.now + _REPRICE_SECONDS)
    elif position.shared_is_warm and not position.cache.is_warm and position.snapshot.touched:
        moments.append(position.snapshot.touched + (position.snapshot.ttl or FIVE_MINUTES))
    return min((moment for moment in moments if moment and moment > position.now), default=None)
