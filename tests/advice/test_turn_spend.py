"""Who is spending in the current turn."""

import pytest

from advisor.advice import turn_spend
from tests.support import (
    advice_of,
    agent_writer,
    hear_from,
    launch,
    load_setup,
    notify,
    session_of,
    spawn_teammate,
    teammate_writer,
    work,
)


def measure(writer, *others):
    writer.at = max(each.at for each in (writer, *others))
    advice = advice_of(writer)
    prices = load_setup().price_table
    return turn_spend.measure(session_of(writer), writer.at, prices, advice.facts.running, advice.is_working)


def titles(spend):
    return [worker.title for worker in spend.workers]


@pytest.fixture
def prompted(writer):
    work(writer, 60_000).wait(30)
    writer.prompt("Check every export.")
    return writer


def test_each_running_agent_has_a_row_and_the_rows_add_up(prompted):
    before = session_of(prompted).ledger.priced_usd
    launch(launch(prompted, name="a1", ends_turn=False), name="a2")
    looping, done = agent_writer(prompted, "a1", "Check exports"), agent_writer(prompted, "a2", "Port the tests")
    for _ in range(30):
        looping.run("make status")
    done.reply()

    spend = measure(prompted, looping)
    main, agent = spend.workers
    assert (main.agent_id, main.loop, agent.agent_id, agent.title) == (None, None, "a1", "Check exports")
    assert (agent.loop.calls, agent.loop.usd) == (30, pytest.approx(agent.usd))
    assert agent.usd_per_minute == pytest.approx(agent.usd / 2)
    assert agent.context == looping.cached + 3
    assert spend.finished_agents == 1
    assert spend.usd == pytest.approx(main.usd + agent.usd + spend.finished_usd)
    assert spend.usd == pytest.approx(session_of(prompted).ledger.priced_usd - before)


def test_a_turn_goes_on_through_its_agents_reports_and_ends_with_the_last(prompted):
    started = prompted.at
    launch(launch(prompted, name="a1", ends_turn=False), name="a2")
    first, second = agent_writer(prompted, "a1"), agent_writer(prompted, "a2")
    first.reply()
    second.call("Bash", {"command": "make"})
    prompted.wait(600)
    notify(prompted, "a1")
    assert (measure(prompted).started, titles(measure(prompted))) == (started, ["main", "Find gaps"])

    second.at = prompted.at + 600
    second.reply()
    prompted.at = second.at
    notify(prompted, "a2")
    assert measure(prompted) is None
    assert turn_spend.turn_start(session_of(prompted)) == started

    prompted.wait(3_000)
    woken = prompted.at
    notify(prompted, "a-command")
    assert turn_spend.turn_start(session_of(prompted)) == woken


def test_an_agent_in_the_foreground_runs_until_its_call_returns(prompted):
    call = prompted.call("Agent", {"description": "Explore", "prompt": "Look."})
    agent = agent_writer(prompted, "a1", "Explore")
    agent.read("cart.py")
    assert titles(measure(prompted, agent)) == ["main", "Explore"]
    prompted.result(call, "Interrupted", failed=True)
    prompted.read("cart.py")
    assert titles(measure(prompted)) == ["main"]


def test_a_teammate_in_its_own_terminal_counts_in_the_turn_and_not_in_the_sessions_spend(prompted):
    spent = session_of(spawn_teammate(prompted)).ledger.priced_usd
    mate = teammate_writer(prompted)
    mate.read("totals.py")
    worker = measure(prompted, mate).workers[1]
    assert (worker.agent_id, worker.title, worker.is_teammate) == ("checker@shop", "checker", True)
    assert worker.usd == pytest.approx(session_of(mate).ledger.priced_usd)
    assert session_of(prompted).ledger.priced_usd == spent

    mate.reply()
    prompted.at = mate.at
    assert measure(hear_from(prompted, "checker", type="idle_notification")) is None
