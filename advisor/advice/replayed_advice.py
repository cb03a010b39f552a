"""Works out what was advised at each earlier prompt, so that no front end has to remember its advice."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from advisor.advice import choose
from advisor.advice.choose import EarlierAdvice
from advisor.config import Setup
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.move_prices import MovePrices, PricedMove
from advisor.pricing.inputs import ExternalFacts, PricingInputs, UserChoices, pricing_inputs
from advisor.rules import registry
from advisor.rules.contract import RuleContext
from advisor.session.rule_facts import SessionFacts
from advisor.session.work.turn import Turn
from advisor.trim.trim_choice import NEWEST_TOKENS

_PROMPTS_REPLAYED = 50


def passed_over(
    turns: Sequence[Turn], setup: Setup, outside: ExternalFacts, today: MovePrices
) -> Iterator[EarlierAdvice]:
    """The resets that led at earlier prompts, oldest first."""
    outside = replace(outside, memory_files=(), plan_readings=())
    materials = replace(today.materials, target=None)
    for previous, turn in list(pairwise(turns))[-_PROMPTS_REPLAYED:]:
        if turn.before is None:
            continue
        typed_at = turn.at or turn.before.touched or 0
        inputs = pricing_inputs(turn.before, typed_at, setup, outside, UserChoices())
        # Stakes can only be compared in one currency, which is today's.
        inputs = replace(inputs, billing=today.inputs.billing, read_weight=today.inputs.read_weight)
        trim = materials.trim.scaled(_share_of_today(inputs, today.inputs))
        prices = MovePrices(inputs, replace(materials, trim=trim), _cached_prices(inputs))
        facts = SessionFacts(ending=previous.ending, running=turn.running_before)
        context = RuleContext(prices, setup.config, facts)

        findings, _ = registry.check_all(context)
        proposal = choose.best_proposal(context, findings)
        if proposal and proposal.move.forgets and not choose.change_to_undo(findings, proposal):
            yield EarlierAdvice(choose.stake(prices, proposal.move), context.occasion)


@lru_cache(maxsize=8 * _PROMPTS_REPLAYED)
def _cached_prices(inputs: PricingInputs) -> tuple[PricedMove, ...]:
    """The prices of continuing and compacting at an earlier prompt, which the app needs again at every request."""
    prices = MovePrices(inputs)
    return prices[CONTINUE], prices[COMPACT]


def _share_of_today(then: PricingInputs, today: PricingInputs) -> float:
    """How much of what a trim could remove today was there at an earlier prompt, going by the context's size."""
    never_trimmed = today.estimates.likely.startup + NEWEST_TOKENS
    if today.context <= never_trimmed:
        return 0
    return min(1.0, max(0, then.context - never_trimmed) / (today.context - never_trimmed))
