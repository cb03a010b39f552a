"""Every cost of a session belongs to one of its prompts."""

import pytest

from advisor.history.report import prompt_costs
from advisor.session.work.turn_log import MAX_TURNS
from advisor.usage import Tokens, Usage
from tests.support import busy_day, load_setup, session_of

SEARCH = Tokens(0, 9_000, 0, 3, 400)


def prompts_of(writer):
    return prompt_costs.of_session(session_of(writer), load_setup().price_table)


def cost(writer, tokens):
    return load_setup().price_table.cost(Usage(writer.model, tokens))


def test_the_prompts_add_up_to_the_session(writer):
    prompts = prompts_of(busy_day(writer))
    assert sum(each.usd for each in prompts) == pytest.approx(session_of(writer).ledger.priced_usd)
    assert [each.requests for each in prompts] == [2, 3, 2, 2, 2, 2]
    assert [each.subagents for each in prompts] == [0, 1, 0, 0, 0, 0]
    assert [each.resets for each in prompts] == [(), (), (), ("rewind",), ("compaction",), ()]
    assert [each.is_rewound for each in prompts] == [False, False, True, False, False, False]
    assert [loss.cause for loss in prompts[4].cache_losses] == ["expired"]
    assert prompts[2].usd > 0
    assert prompts[3].context_before == prompts[1].context_after
    assert prompts[3].context_added == pytest.approx(2_300, abs=50)


def test_a_background_subagent_belongs_to_the_prompt_that_started_it(writer):
    writer.turn("Search in the background.")
    writer.subagent(SEARCH)
    writer.wait(5)
    writer.turn("Meanwhile, fix the title.")
    writer.subagent(SEARCH)
    first, second = prompts_of(writer)
    assert first.subagent_usd == pytest.approx(2 * cost(writer, SEARCH))
    assert (first.subagents, second.subagents) == (1, 0)


def test_a_compaction_belongs_to_the_prompt_before_it(writer):
    writer.turn("Read the module.", 50_000)
    bill = writer.compact()
    writer.wait(5)
    writer.turn("Go on.")
    assert [each.compaction_usd for each in prompts_of(writer)] == [pytest.approx(cost(writer, bill)), 0]


def test_prompts_that_the_turn_log_forgot_are_still_listed(writer):
    for number in range(MAX_TURNS + 20):
        writer.turn(f"Step {number}")
    prompts = prompts_of(writer)
    assert [each.text for each in prompts] == [f"Step {number}" for number in range(MAX_TURNS + 20)]
    assert all(each.usd > 0 and not each.is_rewound for each in prompts)


def test_only_the_prompt_with_an_unpriced_model_has_an_unknown_cost(writer):
    writer.turn("One.")
    writer.model = "claude-unheard-of-9"
    writer.turn("Two.")
    assert [each.usd is None for each in prompts_of(writer)] == [False, True]
