"""Attempts that were declined and not billed, and output that was billed and not counted."""

import pytest

from tests.support import advice_of, agent_writer, load_setup, respond, session_of, usage

FIRST, SECOND = "claude-fable-5", "claude-opus-4-8"
DECLINED_USD, ANSWER_USD = 1.25, 0.65


def fall_back(writer, category, said_in, declined_output=0):
    answer = usage(write=100_000, output=1_000)
    attempts = [
        usage(write=100_000, output=declined_output, type="message", model=FIRST),
        answer | {"type": "fallback_message", "model": SECOND},
    ]
    marker = {"type": "fallback"} | ({"trigger": {"category": category}} if said_in == "block" else {})
    writer.prompt("Audit the login code.")
    if said_in == "row before":
        writer.row("system", subtype="model_refusal_fallback", apiRefusalCategory=category)
    for block in (marker, {"type": "text", "text": "Done."}):
        respond(writer, answer | {"iterations": attempts}, model=SECOND, content=[block])
    if said_in == "row after":
        writer.row("system", subtype="model_refusal_fallback", apiRefusalCategory=category)
    return session_of(writer)


@pytest.mark.parametrize("said_in", ["block", "row before", "row after"])
@pytest.mark.parametrize(("category", "is_billed"), [("cyber", False), ("bio", True), ("frontier_llm", True)])
def test_an_attempt_declined_before_any_output_is_billed_only_for_some_reasons(writer, category, is_billed, said_in):
    session = fall_back(writer, category, said_in)
    assert session.ledger.priced_usd == pytest.approx(ANSWER_USD + is_billed * DECLINED_USD)
    assert (len(session.meter.requests), session.meter.clock.model) == (1, SECOND)


def test_one_declined_after_some_output_is_billed(writer):
    assert fall_back(writer, "cyber", "block", 2).ledger.priced_usd == pytest.approx(
        ANSWER_USD + DECLINED_USD, abs=1e-3
    )


def test_a_refusal_with_no_fallback_and_no_output_is_free_and_not_unknown(writer):
    writer.prompt("Audit the login code.")
    respond(writer, usage(write=100_000), stop="refusal")
    ledger = session_of(writer).ledger
    assert (ledger.priced_usd, ledger.unmeasured) == (0, 0)


WRITE = {"type": "tool_use", "id": "t1", "name": "Write", "input": {"content": "x" * 23_000}}


def uncounted(writer):
    session, prices = session_of(writer), load_setup().price_table
    assert session.unlogged_usd(prices) == pytest.approx(sum(prices.cost(each.usage) for each in session.unlogged))
    return [each.usage.tokens.output for each in session.unlogged if each.kind == "unfinished reply"]


@pytest.mark.parametrize("is_subagent", [True, False])
def test_a_reply_left_at_its_opening_count_is_estimated_apart_from_what_was_measured(writer, is_subagent):
    writer.prompt("Write the worker.")
    author = agent_writer(writer) if is_subagent else writer
    respond(author, usage(write=20_000, output=1), content=[{"type": "text", "text": "y" * 2_300}], stop=None)
    respond(author, usage(write=20_000, output=1), content=[WRITE], stop=None)
    assert uncounted(writer) == [pytest.approx(11_000, abs=20)]

    respond(author, usage(write=20_000, output=10_900), content=[], stop="tool_use")
    assert uncounted(writer) == []


def test_a_believable_count_stands_even_with_no_stop_reason(writer):
    respond(agent_writer(writer), usage(write=20_000, output=8_000), content=[WRITE], stop=None)
    assert uncounted(writer) == []


def test_a_plugins_answer_in_the_models_place_is_free_and_ends_the_turn_unfinished(writer):
    writer.prompt("Wait for the build.")
    agent = agent_writer(writer)
    for author in (writer, agent):
        author.run("make status")
    before = advice_of(writer)
    for author in (writer, agent):
        author.wait(100)
        respond(author, usage(), id="msg_hook_1", content=[{"type": "text", "text": "(Stopped.)"}])
    after = advice_of(writer)
    assert (after.spend, after.problems, after.inputs.reading.touched) == (
        before.spend,
        (),
        before.inputs.reading.touched,
    )
    assert (after.facts.ending, after.turn_spend, after.inputs.reading.interrupted) == ("interrupted", None, False)
