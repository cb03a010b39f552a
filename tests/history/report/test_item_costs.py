"""What an item has cost to carry, and the names of the items that the client adds."""

import pytest

from advisor.history.report import item_costs
from advisor.session.meter.context_contents import UNRECORDED
from tests.support import advice_of, load_setup, session_of


def costs_of(writer):
    return item_costs.in_whole_session(session_of(writer), load_setup().price_table)


def test_an_item_is_written_once_read_by_later_requests_and_written_again_after_an_expiry(writer):
    writer.turn("Read it.", 20_000)
    writer.turn("Explain.")
    writer.turn("More.")
    writer.wait(4_000)
    writer.turn("Go on.")
    rates = load_setup().price_table.tariff(writer.model).base
    (cost,) = costs_of(writer)
    assert cost.requests == 4
    assert cost.estimated_usd == pytest.approx(20_000 * (2 * rates.write_1h + 2 * rates.read), rel=0.01)


def test_a_small_old_item_can_cost_more_than_a_large_new_one(writer):
    writer.turn("Read the small one.", 10_000)
    for _ in range(60):
        writer.turn("More.")
    writer.turn("Read the large one.", 15_000)
    costs = item_costs.in_context(advice_of(writer).facts.contents, session_of(writer), load_setup().price_table)
    assert [round(each.item.size, -3) for each in costs] == [10_000, 15_000]


def test_an_item_stops_costing_when_a_compaction_removes_it(writer):
    writer.turn("Read it.", 50_000)
    before = costs_of(writer)[0]
    writer.compact()
    writer.turn("Go on.")
    after = costs_of(writer)[0]
    assert (after.estimated_usd, after.is_in_context) == (before.estimated_usd, False)


@pytest.mark.parametrize(
    "chars, is_rendered, label",
    [(9_000, True, "hook PostToolUse:Edit"), (9_000, False, "probably hook PostToolUse:Edit"), (9, False, UNRECORDED)],
)
def test_text_from_a_hook_is_named_after_the_hook_if_it_can_explain_the_growth(writer, chars, is_rendered, label):
    writer.turn("Start.")
    writer.prompt("Edit it.")
    attachment = {"type": "hook_additional_context", "hookName": "PostToolUse:Edit", "content": ["x" * chars]}
    writer.row("attachment", attachment=attachment, **({"rendered": ["x" * chars]} if is_rendered else {}))
    writer.context += 4_000
    writer.reply()
    assert costs_of(writer)[0].item.label == label
