"""A plugin answers a compaction itself, so there is no summary and the kept rows are written again."""

import json

import pytest

from advisor.history import digest
from advisor.history.report import restarts_and_compactions
from advisor.pricing import priors
from tests.support import advice_of, grow, load_setup, respond, session_of, usage

RULE = "Leave the tax tables as they are."
REPLY = "The tax tables stay untouched."


@pytest.fixture
def talked(writer):
    writer.turn(RULE, 10_000, REPLY)
    return grow(writer, 150_000)


def brief_of(writer):
    return advice_of(writer).brief.text


def rewrite(writer, change):
    rows = [json.loads(line) for line in writer.path.read_text(encoding="utf-8").splitlines()]
    writer.path.write_text("".join(json.dumps(row) + "\n" for row in change(rows)), encoding="utf-8")


@pytest.mark.parametrize("stub", ["[trimmed]", None])
def test_nothing_is_billed_or_said_twice(talked, stub):
    spent = advice_of(talked).spend
    for _ in range(2):
        talked.prune(4_000, stub=stub)
    assert advice_of(talked).spend == spent
    talked.turn("Add the discount next.")
    brief = brief_of(talked)
    assert (brief.count(RULE), brief.count(REPLY)) == (1, 1)
    assert not session_of(talked).meter.misses.rebuilds


def test_a_gateways_copies_are_not_responses_without_usage(writer):
    writer.prompt(RULE)
    billed = usage(write=40_000, output=50, cache_creation={"ephemeral_5m_input_tokens": 40_000})
    respond(writer, billed, id="relay-1")
    writer.prune(500)
    ledger = session_of(writer).ledger
    assert (len(ledger.charges), ledger.unmeasured) == (1, 0)


def test_rebuilt_rows_are_no_new_words_and_do_not_end_the_turn(talked):
    talked.prompt("Check the totals.")
    talked.read("totals.py")
    talked.prune(4_000, manual=False)
    talked.row("user", message={"content": RULE}, rowSource="hook")
    respond(talked, usage(), model="<synthetic>", content=[{"type": "text", "text": REPLY}])
    assert advice_of(talked).inputs.reading.busy
    assert brief_of(talked).count(RULE) == 1


def test_a_prompt_with_no_other_row_than_its_copy_is_kept(talked):
    talked.prune(4_000, manual=False)
    talked.row("user", message={"content": "Round to whole cents."}, copyOf="never-written")
    talked.reply()
    assert brief_of(talked).count("Round to whole cents.") == 1


def test_it_has_no_bill_in_the_report(talked):
    talked.wait(2 * 3600)
    talked.prune(4_000)
    talked.turn("Go on.")
    prices = load_setup().price_table
    digests = [digest.of_transcript(talked.path, prices)]
    (found,) = restarts_and_compactions.compactions(digests, lambda _: prices, None)
    assert (found.usd, found.estimated_usd, found.cold_extra_usd) == (0, None, 0)
    assert not restarts_and_compactions.restarts(digests, lambda _: prices)


def test_it_teaches_nothing_about_compactions(talked):
    talked.prune(60_000, manual=False)
    talked.turn("Go on.")
    learned = session_of(talked).meter.learner.learned
    assert (learned.auto_compacted_at, learned.rebuilds, learned.summary_ratios) == (None, (), ())


def test_a_copy_of_an_earlier_summary_is_no_new_summary(talked):
    talked.compact("The tables were left alone.")
    talked.turn("Go on.", 5_000)
    talked.prune(4_000)
    assert [each.has_summary for each in session_of(talked).meter.compactions.all] == [True, False]
    assert brief_of(talked).count("The tables were left alone.") == 1


def test_the_size_and_the_parts_come_from_what_was_kept(talked):
    before = talked.context
    talked.prune(70_000, stub=None)  # The client's count is too low, as it is for dense text.
    advice = advice_of(talked)
    assert advice.inputs.context == pytest.approx(before, rel=0.03)
    assert dict(advice.facts.contents.by_kind)["tool results"] > 110_000
    talked.turn("Go on.")
    advice = advice_of(talked)
    assert advice.facts.contents.total == advice.inputs.context
    assert dict(advice.facts.contents.by_kind)["tool results"] == pytest.approx(70_000, rel=0.03)


def test_trimmed_results_no_longer_fill_the_context(talked):
    talked.prune(2_000)
    advice = advice_of(talked)
    assert advice.inputs.context < talked.startup + priors.REBUILD
    assert not advice.facts.contents.items


def test_a_fork_that_begins_at_the_boundary_still_has_the_earlier_turns(talked):
    talked.prune(4_000)
    rewrite(talked, lambda rows: rows[[row.get("subtype") for row in rows].index("compact_boundary") :])
    talked.turn("Go on.")
    talked.prune(4_000)
    brief = brief_of(talked)
    assert (brief.count(RULE), brief.count(REPLY)) == (1, 1)
    assert len(session_of(talked).ledger.charges) == 1
