"""What comes before a request to a cold cache, and what follows if the API rejects a trim."""

import time

import pytest

from advisor.automatic import modes
from advisor.plugin_link.protocol import Answer, OrderRecord
from advisor.store import files, records
from tests.fake_plugin import FakePlugin, beat, listening
from tests.support import configure, work

ASKS = "[guard]\nprompts = true"
TRIMS = "[trim]\nautomatic = 'cold'"


@pytest.fixture
def cold(writer):
    return FakePlugin(work(writer, 250_000))


def question(plugin, **state):
    plugin.writer.wait(9_000)
    return plugin.ask("prompt", **state)["question"]


def labels(asked):
    return [asked["send"], *(move["label"] for move in asked["moves"])]


def test_the_question_marks_one_option_and_says_what_each_keeps(cold):
    configure(ASKS)
    asked = question(cold)
    assert sum("(recommended)" in label for label in labels(asked)) == 1
    assert "A trim keeps all that was said" in asked["text"]
    assert "brief, which is whole" in asked["text"]


def test_the_question_says_how_much_a_brief_cuts(cold):
    configure(f"{ASKS}\n[brief]\nbudget_tokens = 300")
    cold.writer.turn("Mind this rule. " * 300)
    assert "% of what was said" in question(cold)["text"]


def test_nobody_is_asked_about_a_request_that_nobody_typed(cold):
    configure(ASKS)
    cold.writer.wait(9_000)
    assert cold.ask("step")["question"] is None


def test_a_host_with_no_box_is_offered_only_what_sends_the_prompt(cold):
    configure(ASKS)
    assert [label.partition(":")[0] for label in labels(question(cold, host="desktop"))] == ["Send", "Trim and send"]


def test_where_the_variable_is_refused_the_trim_is_offered_as_an_order(cold):
    configure(f"{ASKS}\n{TRIMS}")
    cold.writer.wait(9_000)
    beat(cold.id, cold.writer.at, refusesThreshold=True)
    assert "Trim, then Enter sends" in labels(cold.ask("prompt")["question"])[1]


def test_a_cold_request_in_mid_turn_is_trimmed(cold):
    configure(TRIMS)
    cold.writer.prompt("Run the long job.")
    call = cold.writer.call("Bash", {"command": "make"})
    assert not cold.ask("step")["trimsFirst"]
    cold.writer.wait(9_000)
    cold.writer.result(call)
    assert cold.ask("step")["trimsFirst"]


@pytest.mark.parametrize("was_automatic", [True, False])
def test_a_rejected_trim_stops_the_mode_and_is_undone_if_nobody_asked_for_it(live, was_automatic):
    configure(TRIMS)
    writer = live()
    writer.wait(1)
    writer.prune(5_000)
    record = OrderRecord("cart", "trim", is_automatic=was_automatic)
    files.save(records.ANSWERS.file("cart-000000000000"), Answer(record, writer.at))
    writer.prompt("Go on.")
    writer.at = time.time()
    plugin = FakePlugin(writer)
    with listening("cart") as taken:
        response = plugin.ask(turn="failed", wasRejected=True)
        assert plugin.ask()["text"] is None
    assert modes.record_of("trimming").stopped in response["text"]
    assert [order["action"]["type"] for order in taken] == ["undo"] * was_automatic
    assert response["givesPromptBack"] is was_automatic


def test_a_rejection_after_the_trimmed_conversation_was_accepted_is_not_held_against_it(live):
    configure(TRIMS)
    writer = live()
    writer.prune(5_000)
    files.save(records.ANSWERS.file("cart-000000000000"), Answer(OrderRecord("cart", "trim"), writer.at))
    writer.turn("Go on.")
    FakePlugin(writer).ask(turn="failed", wasRejected=True)
    assert modes.stop_notices() == []
