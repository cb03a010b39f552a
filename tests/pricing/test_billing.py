"""How a session is paid for, and what that does to savings and to the choice."""

import pytest

from advisor.advice import phrases
from advisor.claude.client_figures import PlanLimit
from advisor.moves.carry_on import CONTINUE
from advisor.moves.compact import COMPACT
from advisor.moves.registry import MOVES
from advisor.trim import when_to_trim
from tests.fake_plugin import beat
from tests.pricing.test_plan import Account
from tests.support import advice_of, configure, report_figures, work, write_json


def billing(writer):
    return advice_of(writer).inputs.billing


def advice_as(payer, writer):
    configure(f'billing = "{payer}"')
    return advice_of(writer)


@pytest.mark.parametrize(
    ("ttl", "settings", "expected"),
    [
        (3600, {}, "plan"),
        (300, {}, "api"),
        (3600, {"promptCacheTtl": "1h"}, None),
        (3600, {"env": {"ENABLE_PROMPT_CACHING_1H": "1"}}, None),
        (300, {"env": {"FORCE_PROMPT_CACHING_5M": "1"}}, None),
        (3600, {"subagentPromptCacheTtl": "1h"}, "plan"),
        (3600, {"env": {"CLAUDE_CODE_USE_VERTEX": "1"}}, "api"),
    ],
)
def test_the_route_and_a_tier_that_nobody_chose_show_the_billing(new_session, root, ttl, settings, expected):
    write_json(root / "settings.json", settings)
    assert billing(work(new_session(ttl=ttl), 50_000)) == expected


@pytest.mark.parametrize(
    ("ttl", "limit", "used", "expected"),
    [(300, "seven_day", 40, "plan"), (300, "five_hour", 100, "api"), (3600, "spend_limit", 40, "api")],
)
def test_reported_limits_come_before_the_tier(new_session, ttl, limit, used, expected):
    writer = work(new_session(ttl=ttl), 50_000)
    report_figures(writer, limits={limit: PlanLimit(used)})
    assert billing(writer) == expected


def test_the_json_has_the_billing_and_the_config_overrules_it(writer, command):
    assert command("status", writer.path, "--json").json["billing"] is None
    work(writer, 50_000)
    assert command("status", writer.path, "--json").json["billing"] == "plan"
    configure('billing = "api"')
    status = command("status", writer.path, "--json").json
    assert (status["billing"], status["read_weight"]) == ("api", 1)


def test_the_weight_is_the_users_own_or_else_learned_or_else_a_fifth(writer):
    account = Account(work(writer, 50_000))
    assert advice_of(writer).inputs.read_weight == 0.2

    weights = []
    for step in range(75):
        read_usd = 0.45 if step // 8 % 2 else 0
        account.spend(0.5, read_usd, elsewhere=2 * 0.8 * read_usd)  # This account's meter counts reads in full.
        weights.append(advice_of(writer).inputs.read_weight)
    assert weights == sorted(weights) and (weights[40], weights[-1]) == (0.2, 1)  # It changes once, and late.

    configure("plan_read_weight = 0.5")
    assert advice_of(writer).inputs.read_weight == 0.5
    configure('plan_read_weight = 0.5\nbilling = "api"')
    assert advice_of(writer).inputs.read_weight == 1


def test_a_plan_changes_the_savings_and_the_choice_but_no_bill(writer):
    work(writer, 250_000, 1_500)
    key = advice_as("api", writer)
    plan = advice_as("plan", writer)

    assert [plan.prices[move].usd for move in MOVES] == [key.prices[move].usd for move in MOVES]
    assert plan.spend == key.spend
    assert plan.prices.saving(COMPACT) < key.prices.saving(COMPACT) / 2
    assert plan.prices.break_even(COMPACT) > 3 * key.prices.break_even(COMPACT)
    assert key.recommendation.move.forgets
    assert plan.recommendation.move is CONTINUE
    assert "20%" in phrases.currency(plan)
    assert "%" not in phrases.currency(key)


def test_a_plan_saves_what_a_key_would_if_reads_cost_a_fifth(writer):
    work(writer, 250_000, 1_500)
    on_a_plan = advice_of(writer).prices.saving(COMPACT)
    configure('billing = "api"\n[prices."claude-opus-5-6"]\nread = 0.04')
    assert advice_of(writer).prices.saving(COMPACT) == pytest.approx(on_a_plan)


def test_the_automatic_trim_goes_by_the_currency(new_session):
    writer = work(new_session(ttl=300), 250_000)
    beat(writer.path.stem, writer.at)
    assert when_to_trim.pays_when_warm(advice_as("api", writer).prices)
    assert not when_to_trim.pays_when_warm(advice_as("plan", writer).prices)
