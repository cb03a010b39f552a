"""The one path from a session to advice. Every front end and every benchmark takes it. Pure: time is an argument."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from advisor.advice import choose
from advisor.advice.advice import Advice, SessionInfo, Spend
from advisor.advice.reconcile import reconcile
from advisor.baseline.table import PriceTable, how_to_price
from advisor.brief import audit, compose, focus
from advisor.config import Setup
from advisor.moves import rewind
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move import Materials
from advisor.moves.prices import MovePrices, PricedMove
from advisor.pricing import plan
from advisor.pricing.inputs import ExternalFacts, PricingInputs, UserHints, pricing_inputs
from advisor.rules import registry
from advisor.rules.contract import LEAST_STAKE_USD, Finding, RuleContext
from advisor.session.background import Job
from advisor.session.facts import SessionFacts, facts_of
from advisor.session.reader import Totals
from advisor.session.session import Session
from advisor.session.turn import Turn
from advisor.usage import FIVE_MINUTES

_REPRICE_SECONDS = 10  # while the chance of a reply in time is falling
_PLAN_SECONDS = 60
_PROMPTS_REPLAYED = 50
_COMPACTION_IS_NEWS_FOR = 15  # requests
_ABANDONED_AFTER = 7 * 86_400  # silent seconds, for a client that is not known to run or to have exited
_CENT = 0.005


def advise(
    session: Session, now: float, setup: Setup, outside: ExternalFacts, hints: UserHints, totals: Totals | None = None
) -> Advice:
    reading, turns = reconcile(session, outside, setup.prices)
    if hints.said_of not in (None, turns[-1].id):
        hints = replace(hints, done=False, wrong_path=False, rewind_to=None)
    inputs = pricing_inputs(reading, now, setup, outside, hints)
    running = _running(session, now, outside)
    contents = session.contents.breakdown(inputs.context, inputs.estimates.likely.startup, reading.requests)
    facts = facts_of(session, turns, running, contents)
    targets = rewind.targets(turns, session.home, inputs)
    budget = round(compose.budget_tokens(setup.config.brief.budget_tokens, inputs.context) * inputs.chars_per_token)
    materials = Materials(
        session_id=session.id,
        brief=compose.brief_of(session, turns, running, budget, hints.brief),
        compact_instructions=focus.instructions(turns, running),
        target=rewind.pick(targets, hints.rewind_to, facts.dead_end.turn if facts.dead_end else None),
    )
    limits = outside.figures.limits if outside.figures else {}
    limits = {name: limit for name, limit in limits.items() if (limit.resets_at or now) >= now}
    five_hour = limits.get("five_hour")
    plan_use = plan.assess(five_hour, outside.plan_readings, now, setup.prices) if five_hour else None
    is_news = reading.compactions and reading.since_reset <= _COMPACTION_IS_NEWS_FOR
    gone = (
        audit.gone(turns, session.home) if is_news and not session.meter.compactions.all[-1].partial else audit.Gone()
    )
    context = RuleContext(MovePrices(inputs, materials), setup.config, facts, gone, outside, plan_use)
    found, problems = registry.check_all(context)
    decision = choose.decide(
        context,
        [each for each in found if _is_worth_saying(each)],
        lambda: choose.stake_passed_over(_earlier_stakes(turns, setup, outside, materials)),
    )
    shown = [each for each in decision.findings if each.severity != "detail" and each.rule not in hints.dismissed]
    totals = totals or Totals()
    return Advice(
        session=_info(session, turns, setup, outside),
        prices=context.prices,
        facts=facts,
        recommendation=decision.recommendation,
        occasion=context.occasion,
        is_working=choose.is_working(inputs),
        findings=tuple(sorted(shown, key=lambda each: (each.severity != "alarm", -(each.stake_usd or 0)))),
        alarms=tuple(each for each in decision.findings if each.severity == "alarm"),
        details=tuple(each for each in decision.findings if each.severity == "detail"),
        targets=targets,
        spend=_spend(session, totals, outside, setup.prices),
        plan_limits=limits,
        plan=plan_use,
        skipped_lines=totals.skipped_lines,
        problems=(*_problems(session, inputs, setup), *totals.problems, *outside.settings.problems, *problems),
        valid_until=_valid_until(inputs, running, has_plan=bool(limits)),
    )


def _running(session: Session, now: float, outside: ExternalFacts) -> tuple[Job, ...]:
    is_abandoned = not outside.client_started and now - (session.last_activity or now) > _ABANDONED_AFTER
    if outside.client_has_exited or is_abandoned:
        return ()
    return session.work.background.running(now, outside.client_started)


def _is_worth_saying(finding: Finding) -> bool:
    """A proposal and an alarm have floors of their own."""
    has_own_floor = finding.grounds is not None or bool(finding.once_for)
    return has_own_floor or finding.stake_usd is None or finding.stake_usd >= LEAST_STAKE_USD


def _earlier_stakes(
    turns: Sequence[Turn], setup: Setup, outside: ExternalFacts, materials: Materials
) -> Iterator[float | None]:
    """What a reset would have saved as each earlier prompt was typed. So no front end needs to remember its advice."""
    known_then, materials = replace(outside, memory_files=()), replace(materials, target=None)
    for reading, at in [(turn.before, turn.at) for turn in turns if turn.before][-_PROMPTS_REPLAYED:]:
        inputs = pricing_inputs(reading, at or reading.touched or 0, setup, known_then, UserHints())
        context = RuleContext(MovePrices(inputs, materials, _priced_then(inputs)), setup.config, SessionFacts())
        leading = choose.best(context, registry.check_all(context)[0])
        yield choose.stake(context.prices, leading.about) if leading and leading.about else None


@lru_cache(maxsize=8 * _PROMPTS_REPLAYED)  # the app advises at every request, and only the latest prompt is new
def _priced_then(inputs: PricingInputs) -> tuple[PricedMove, ...]:
    """The moves whose prices owe nothing to what has been said since."""
    prices = MovePrices(inputs)
    return prices[CONTINUE], prices[COMPACT]


def _info(session: Session, turns: Sequence[Turn], setup: Setup, outside: ExternalFacts) -> SessionInfo:
    return SessionInfo(
        id=session.id,
        path=session.path,
        root=setup.root,
        title=session.title,
        branch="" if session.place.branch == "HEAD" else session.place.branch,
        home=session.home,
        prompt_id=turns[-1].id,
        last_activity=session.last_activity,
        has_exited=outside.client_has_exited,
    )


def _spend(session: Session, totals: Totals, outside: ExternalFacts, prices: PriceTable) -> Spend:
    measured, figures = totals.spent_usd, outside.figures
    if measured is None:
        return Spend()
    is_current = figures is not None and figures.at >= (session.last_activity or 0)
    theirs = (session.exit and session.exit.total_usd) or (figures.cost_usd if figures and is_current else None)
    if theirs is not None and theirs >= measured - _CENT and not prices.is_customised:
        return Spend(measured, max(0, theirs - measured), unlogged_is_estimate=False)
    estimates = [prices.cost(each.usage) for each in session.meter.unlogged]
    return Spend(measured, sum(filter(None, estimates)) if estimates else None)


def _problems(session: Session, inputs: PricingInputs, setup: Setup) -> Iterator[str]:
    if setup.problem:
        yield setup.problem
    unpriced = {*session.ledger.unpriced_models, *([] if inputs.tariff else [inputs.reading.model])}
    yield from map(how_to_price, sorted(filter(None, unpriced)))


def _valid_until(inputs: PricingInputs, running: Sequence[Job], has_plan: bool) -> float | None:
    moments = [inputs.cache.changes_at, inputs.hints.away_until, *(job.ends_at for job in running)]
    if inputs.cache.state == "expiring":
        moments.append(inputs.now + _REPRICE_SECONDS)
    elif inputs.is_inside_ttl and inputs.reading.touched:
        moments.append(inputs.reading.touched + (inputs.reading.ttl or FIVE_MINUTES))
    if inputs.reading.busy and inputs.reading.touched:
        moments.append(inputs.reading.touched + choose.LONGEST_SILENCE)
    if has_plan:
        moments.append(inputs.now + _PLAN_SECONDS)
    return min((moment for moment in moments if moment and moment > inputs.now), default=None)
