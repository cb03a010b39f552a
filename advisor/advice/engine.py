"""Turns a session into advice, for every front end and benchmark. It reads no files, and time is an argument."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from advisor import words
from advisor.advice import activity, choose, replayed_advice, turn_spend
from advisor.advice.advice import Advice, SessionInfo, SessionSpend
from advisor.advice.client_corrections import reconcile
from advisor.brief import audit, compact_instructions, compose, user_words
from advisor.config import Setup
from advisor.moves import rewind
from advisor.moves.move import Materials, RewindTarget
from advisor.moves.move_prices import MovePrices
from advisor.pricing import plan_usage
from advisor.pricing.inputs import ExternalFacts, PricingInputs, UserChoices, pricing_inputs
from advisor.pricing.price_table import PriceTable, how_to_price
from advisor.rules import registry
from advisor.rules.contract import LEAST_STAKE_USD, Finding, RuleContext
from advisor.session.meter.meter_reading import MeterReading
from advisor.session.reader import Totals
from advisor.session.rule_facts import SessionFacts, facts_of
from advisor.session.session import Session
from advisor.session.work.background_jobs import Job
from advisor.session.work.turn import Turn
from advisor.trim import trim_choice
from advisor.trim.trim_choice import TrimChoice
from advisor.usage import FIVE_MINUTES

# While a cache is expiring, the chance of a reply in time keeps falling, so the prices are refreshed this often.
_REPRICE_SECONDS = 10
_PLAN_REFRESH_SECONDS = 60
# What a compaction dropped is reported for this many requests after it.
_RECENT_COMPACTION_REQUESTS = 15
# If we cannot tell whether the client still runs, its background work counts as over after this long a silence.
_ABANDONED_AFTER_SECONDS = 7 * 86_400
_ROUNDING_USD = 0.005
_HOST_NAMES = {"desktop": "the desktop app", "vscode": "VS Code"}


def advise(
    session: Session,
    now: float,
    setup: Setup,
    outside: ExternalFacts,
    choices: UserChoices,
    totals: Totals | None = None,
) -> Advice:
    totals = totals or Totals()
    reading, turns = reconcile(session, outside, setup.price_table)
    if choices.about_turn not in (None, turns[-1].id):
        # "Done", "wrong path" and a chosen rewind target lapse once a new turn begins.
        choices = replace(choices, done=False, wrong_path=False, rewind_to=None)
    inputs = pricing_inputs(reading, now, setup, outside, choices)

    running = _running_jobs(session, now, outside)
    contents = session.contents.breakdown(inputs.context, inputs.estimates.likely.startup, reading.requests)
    facts = facts_of(session, turns, running, contents)
    targets = rewind.targets(turns, session.home, inputs)
    materials = _materials(session, turns, inputs, facts, targets, setup, outside)

    plan = plan_usage.plan_of(session, inputs, outside, setup.price_table)
    prices = MovePrices(inputs, materials)
    gone = _gone_in_recent_compaction(session, turns, reading)
    context = RuleContext(prices, setup.config, facts, gone, outside, plan)
    found, rule_problems = registry.check_all(context)

    def earlier() -> list[choose.EarlierAdvice]:
        return list(replayed_advice.passed_over(turns, setup, outside, prices))

    decision = choose.decide(context, [each for each in found if _is_worth_saying(each)], earlier)
    is_working = activity.is_mid_turn(inputs, outside)
    spent_in_turn = None
    if totals.spent_usd is not None:
        spent_in_turn = turn_spend.measure(session, now, setup.price_table, running, is_working)
    return Advice(
        session=_session_info(session, turns, setup, outside),
        prices=prices,
        facts=facts,
        recommendation=decision.recommendation,
        occasion=context.occasion,
        is_working=is_working,
        findings=_findings_to_show(decision.findings, choices),
        alarms=tuple(each for each in decision.findings if each.severity == "alarm"),
        details=tuple(each for each in decision.findings if each.severity == "detail"),
        targets=targets,
        spend=_spend(session, totals, outside, setup.price_table),
        plan=plan,
        skipped_lines=totals.skipped_lines,
        problems=(*_problems(session, inputs, setup), *totals.problems, *outside.settings.problems, *rule_problems),
        valid_until=_valid_until(inputs, running, bool(plan.limits or plan.reached), spent_in_turn is not None),
        activity=activity.activity_of(outside),
        waiting_for=outside.waiting_for,
        wait=activity.wait_of(outside),
        turn_spend=spent_in_turn,
        kept_warm_until=outside.plugin.kept_warm_until if inputs.cache.is_warm else None,
        pause=outside.plugin.pause,
        obstacle=outside.plugin.obstacle,
        plan_is_a_guess=inputs.billing == "plan" and not (setup.config.billing or plan.limits or plan.reached),
    )


def _running_jobs(session: Session, now: float, outside: ExternalFacts) -> tuple[Job, ...]:
    if outside.client_has_exited:
        return ()
    silence = now - (session.last_activity or now)
    if not outside.client_started and silence > _ABANDONED_AFTER_SECONDS:
        return ()
    return session.work.background.running(now, outside.client_started)


def _materials(
    session: Session,
    turns: Sequence[Turn],
    inputs: PricingInputs,
    facts: SessionFacts,
    targets: tuple[RewindTarget, ...],
    setup: Setup,
    outside: ExternalFacts,
) -> Materials:
    budget_tokens = compose.budget_tokens(setup.config.brief.budget_tokens, inputs.context)
    budget_chars = round(budget_tokens * inputs.chars_per_token)
    dead_end_turn = facts.dead_end.turn if facts.dead_end else None
    rule_files = [words.relative(path, session.home) for path in facts.rule_files]
    return Materials(
        session_id=session.id,
        brief=compose.brief_of(session, turns, facts.running, budget_chars, inputs.choices.brief),
        compact_instructions=compact_instructions.instructions(turns, facts.running),
        target=rewind.pick(targets, inputs.choices.rewind_to, dead_end_turn),
        trim=_trim_choice(session, inputs),
        user_words=user_words.of(turns, rule_files, [name for name, _ in facts.skills]),
        has_plugin=outside.has_plugin,
        host=_HOST_NAMES.get(outside.host),
    )


def _trim_choice(session: Session, inputs: PricingInputs) -> TrimChoice:
    contents = session.contents
    scale = contents.scale(inputs.context, inputs.estimates.likely.startup)
    return trim_choice.choose(contents.items, scale, round(contents.unmeasured_chars / inputs.chars_per_token))


def _gone_in_recent_compaction(session: Session, turns: Sequence[Turn], reading: MeterReading) -> audit.Gone:
    if not reading.compactions or reading.since_reset > _RECENT_COMPACTION_REQUESTS:
        return audit.Gone()
    if session.meter.compactions.all[-1].partial:
        return audit.Gone()
    return audit.gone(turns, session.home)


def _is_worth_saying(finding: Finding) -> bool:
    # The rules behind proposals and alarms apply thresholds of their own.
    if finding.grounds is not None or finding.once_for:
        return True
    return finding.stake_usd is None or finding.stake_usd >= LEAST_STAKE_USD


def _findings_to_show(findings: list[Finding], choices: UserChoices) -> tuple[Finding, ...]:
    """Alarms come first, and then the findings with most money at stake."""
    shown = [each for each in findings if each.severity != "detail" and each.rule not in choices.dismissed]
    shown.sort(key=lambda each: (each.severity != "alarm", -(each.stake_usd or 0)))
    return tuple(shown)


def _session_info(session: Session, turns: Sequence[Turn], setup: Setup, outside: ExternalFacts) -> SessionInfo:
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
        began_with_brief=began_with_brief(session),
    )


def began_with_brief(session: Session) -> bool:
    return any(message.kind == "brief" for message in session.work.turns[0].messages)


def _spend(session: Session, totals: Totals, outside: ExternalFacts, prices: PriceTable) -> SessionSpend:
    measured = totals.spent_usd
    if measured is None:
        return SessionSpend()

    # The client's total includes requests that leave no row.
    # That total is at list prices, so it is no use when the user has set other prices.
    client_total = _client_total_usd(session, outside)
    if client_total is not None and client_total >= measured - _ROUNDING_USD and not prices.is_customised:
        return SessionSpend(measured, max(0, client_total - measured), unlogged_is_estimate=False)

    return SessionSpend(measured, session.unlogged_usd(prices) or None)


def _client_total_usd(session: Session, outside: ExternalFacts) -> float | None:
    """Claude Code's own total for the session, if it is up to date."""
    if session.exit and session.exit.total_usd:
        return session.exit.total_usd
    if outside.figures and outside.figures.origin_of("cost_usd").at >= (session.last_activity or 0):
        return outside.figures.cost_usd
    return None


def _problems(session: Session, inputs: PricingInputs, setup: Setup) -> Iterator[str]:
    if setup.problem:
        yield setup.problem
    unpriced = set(session.ledger.unpriced_models)
    if inputs.tariff is None and inputs.reading.model:
        unpriced.add(inputs.reading.model)
    for model in sorted(model for model in unpriced if model):
        yield how_to_price(model)


def _valid_until(inputs: PricingInputs, running: Sequence[Job], has_plan: bool, is_spending: bool) -> float | None:
    """The next moment at which the advice may change although nothing new has happened."""
    reading = inputs.reading
    moments = [inputs.cache.changes_at, inputs.choices.away_until]
    moments.extend(job.ends_at for job in running)
    if inputs.cache.state == "expiring":
        moments.append(inputs.now + _REPRICE_SECONDS)
    elif inputs.is_inside_ttl and reading.touched:
        moments.append(reading.touched + (reading.ttl or FIVE_MINUTES))
    if reading.busy and reading.touched:
        moments.append(reading.touched + activity.LONGEST_SILENCE)
    if is_spending:
        moments.append(inputs.now + _REPRICE_SECONDS)  # The turn's age and rates change with the clock.
    if has_plan:
        moments.append(inputs.now + _PLAN_REFRESH_SECONDS)
    return min((moment for moment in moments if moment and moment > inputs.now), default=None)
