"""What Claude Code is doing, as each front end reports it."""

import json

import pytest

from advisor.advice import phrases
from advisor.moves.carry_on import CONTINUE
from tests.payers import use_list_prices
from tests.support import Driver, advice_of, grow, iso, register, work, write_json

EXPIRING = 3_100
COLD = 4_000


def report(writer, status, waiting_for=None, slot=1, **fields):
    path = register(writer, slot, status=status)
    write_json(path, json.loads(path.read_bytes()) | {"waitingFor": waiting_for} | fields)


@pytest.fixture
def mid_turn(writer):
    work(writer, 200_000)
    writer.prompt("Write the migration.")
    writer.call("Write", {"file_path": "migrate.py"})
    return writer


@pytest.mark.parametrize(
    ("status", "activity"),
    [("busy", "working"), ("waiting", "waiting"), ("idle", "idle"), ("dreaming", None), (None, None)],
)
def test_the_json_gives_the_clients_word(mid_turn, command, status, activity):
    report(mid_turn, status)
    assert command("status", mid_turn.path, "--json").json["activity"] == activity
    assert command("sessions", "--json").json["sessions"][0]["activity"] == activity


def test_without_a_running_client_it_is_unknown(mid_turn):
    assert advice_of(mid_turn).activity is None


@pytest.mark.parametrize("waiting_for", ["permission prompt", "input needed", "sandbox request", "a new kind", None])
def test_every_front_end_says_that_claude_waits(mid_turn, command, waiting_for):
    report(mid_turn, "busy")
    working = advice_of(mid_turn)
    report(mid_turn, "waiting", waiting_for)
    advice = advice_of(mid_turn)

    assert advice.needs_answer
    assert advice.waiting_for == waiting_for
    assert advice.wait.statement in phrases.headline(advice)
    assert working.recommendation.reason not in advice.recommendation.reason
    assert advice.wait.statement in command("status", mid_turn.path).out
    assert advice.wait.label in phrases.window_title(advice, mid_turn.at)
    assert advice.wait.label in command("status", mid_turn.path, "--line").out
    assert advice.wait.label in command("sessions").out


@pytest.mark.parametrize("after", [EXPIRING, COLD, 10 * COLD])
def test_a_long_wait_is_still_a_wait_and_no_reset_is_offered(mid_turn, after):
    report(mid_turn, "waiting", "permission prompt")
    advice = advice_of(mid_turn, after)
    assert advice.recommendation.move is CONTINUE
    assert advice.recommendation.reason.startswith(advice.wait.statement)
    assert (advice.recommendation.urgency == "high") == (after == EXPIRING)


def test_a_menu_between_turns_needs_no_answer_and_leaves_the_advice(writer):
    use_list_prices()
    work(writer, 250_000, 1_500)
    report(writer, "idle")
    idle = advice_of(writer)
    report(writer, "waiting", "dialog open")
    advice = advice_of(writer)

    assert advice.activity == "waiting"
    assert not advice.needs_answer
    assert advice.recommendation == idle.recommendation
    assert advice.recommendation.move is not CONTINUE
    assert phrases.window_title(advice, writer.at) == phrases.window_title(idle, writer.at)


def test_an_idle_client_is_not_said_to_be_working(mid_turn):
    report(mid_turn, "busy")
    working = advice_of(mid_turn)
    report(mid_turn, "idle")
    idle = advice_of(mid_turn)
    assert phrases.headline(idle) != phrases.headline(working)
    assert idle.recommendation.reason != working.recommendation.reason


@pytest.mark.parametrize("waiting_slot", [1, 2])
def test_of_two_terminals_the_one_that_waits_is_reported(mid_turn, waiting_slot):
    report(mid_turn, "waiting", "input needed", slot=waiting_slot)
    report(mid_turn, "idle", slot=3 - waiting_slot)
    assert advice_of(mid_turn).needs_answer


def test_a_status_is_not_applied_to_an_earlier_time(mid_turn, command):
    report(mid_turn, "waiting", "permission prompt", updatedAt=(mid_turn.at + 600) * 1000)
    assert command("status", mid_turn.path, "--json", "--now", iso(mid_turn.at)).json["activity"] is None


def test_the_board_sees_a_wait_begin_and_lists_it_first(mid_turn, new_session):
    small = grow(new_session("small"), 40_000)
    report(mid_turn, "busy")
    report(small, "busy", slot=2)
    driver = Driver(mid_turn.path)
    assert driver.step(mid_turn).board[0].advice.session.path == mid_turn.path

    report(small, "waiting", "permission prompt", slot=2)
    mid_turn.wait(10)
    first = driver.step(mid_turn).board[0]
    assert first.advice.session.path == small.path
    assert first.advice.needs_answer
