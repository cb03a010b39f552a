"""Loops: which repeats count, what they cost, and who makes them."""

import pytest

from advisor.demo.writer import Writer
from advisor.session import loop_costs, reader
from tests.support import agent_writer, launch, load_setup, session_of

CHECK = "gh run list --limit 1"


@pytest.fixture
def working(writer):
    writer.prompt("Ship it once the build is green.")
    return writer


def poll(writer, times, command=CHECK, output="in progress"):
    for n in range(times):
        writer.run(command.format(n=n), output.format(n=n))
    return writer


def going_on(writer):
    return loop_costs.going_on(session_of(writer))


def test_one_call_is_a_loop_at_its_eighth_time_and_costs_its_requests(working):
    working.read("notes.txt", 50_000)
    before = session_of(working).ledger.priced_usd
    assert not going_on(poll(working, 7))
    (loop,) = going_on(poll(working, 1))
    assert (loop.label, loop.calls, loop.cycle, loop.agent_id) == (f"Bash {CHECK}", 8, 1, None)

    (later,) = going_on(poll(working, 22))
    assert (later.key, later.calls) == (loop.key, 30)
    assert later.usd == pytest.approx(session_of(working).ledger.priced_usd - before)
    assert later.usd_per_minute == pytest.approx(later.usd / 30 * 15)  # The writer's requests take four seconds.


@pytest.mark.parametrize(
    "output",
    [
        "[14:02:{n:02}] in progress",
        "2027-01-05T14:02:{n:02}.{n}31Z waiting",
        "Tue Jan  5 14:{n:02}:07 UTC 2027\nqueued",
        "running for {n}s",
        "running ({n}m{n}s)",
        "started {n} minutes ago",
        "1 failed in 0.{n}4s",
        '{{"state": "pending", "checked": 17990000{n:02}}}',
        '{{"state": "pending", "elapsed": {n}}}',
        "",
    ],
)
def test_a_clock_in_the_output_is_no_news(working, output):
    assert going_on(poll(working, 12, output=output))[0].calls == 12


@pytest.mark.parametrize("output", ["applied migration {n}", "{n}% done", "{n} of 40 tests passed", "shard{n}s ok"])
def test_other_numbers_are_progress(working, output):
    assert not going_on(poll(working, 20, output=output))


def test_the_description_and_the_sleep_do_not_make_a_call_new(working):
    for n in range(8):
        working.result(working.call("Bash", {"command": f"sleep {5 * n}; {CHECK}", "description": f"Check {n}"}))
    assert going_on(working)[0].calls == 8


def test_different_calls_with_one_answer_are_work(working):
    assert not going_on(poll(working, 20, "mkdir part{n}", ""))


def test_a_short_cycle_is_a_loop_after_four_rounds(working):
    for round_number in range(4):
        assert not going_on(working)
        poll(poll(working, 1), 1, "cat build.log", f"12:00:0{round_number} waiting").read("status.json", 100)
    (loop,) = going_on(working)
    assert (loop.calls, loop.cycle) == (12, 3)


def test_reading_many_files_again_is_no_loop(working):
    for n in [*range(10)] * 3:
        working.read(f"part{n}.py", 100)
    assert not going_on(working)


@pytest.mark.parametrize("edit", [lambda w, n: w.edit("cart.py"), lambda w, n: w.run(f"sed -i s/a{n}/b/ cart.py")])
def test_checks_between_edits_are_work(working, edit):
    for n in range(15):
        edit(working, n)
        for check in ("pytest", "ruff check", "mypy", "git status"):
            working.run(check)
    assert not loop_costs.all_loops(session_of(working))


def test_an_edit_that_keeps_failing_is_a_loop(working):
    for _ in range(8):
        call = working.call("Edit", {"file_path": "cart.py", "old_string": "a", "new_string": "b"})
        working.result(call, "<tool_use_error>String not found</tool_use_error>", failed=True)
    assert going_on(working)[0].label == "Edit cart.py"


def test_long_blocking_calls_are_the_cheap_way_to_wait(working):
    for _ in range(12):
        call = working.call("Bash", {"command": "gh run watch"})
        working.wait(590)
        working.result(call, "timed out", failed=True)
    assert not going_on(working)


def test_a_loop_survives_an_odd_call_and_ends_with_news(working):
    first = going_on(poll(working, 10))[0]
    assert not going_on(poll(working, 1, "ls"))
    assert [(each.key, each.calls) for each in going_on(poll(working, 1))] == [(first.key, 11)]

    poll(poll(working, 4, "cat log{n}"), 1)
    assert not going_on(working)
    poll(working, 8)
    first, second = loop_costs.all_loops(session_of(working))
    assert (first.calls, second.calls) == (11, 9)


@pytest.mark.parametrize("end", [lambda w: w.reply(), lambda w: w.prompt("Again."), lambda w: w.edit("ci.yml")])
def test_a_reply_a_prompt_or_an_edit_ends_it(working, end):
    end(poll(working, 10))
    assert not going_on(working)
    assert [each.calls for each in loop_costs.all_loops(session_of(working))] == [10]


def test_one_check_at_each_scheduled_wake_up_is_no_loop(working):
    for _ in range(12):
        poll(working, 1).reply("Not yet.")
        working.row("user", message={"content": "<scheduled-task>Check the build.</scheduled-task>"})
    assert not loop_costs.all_loops(session_of(working))


def test_the_newest_result_need_not_be_on_disk(working):
    poll(working, 8).call("Bash", {"command": CHECK})
    assert going_on(working)[0].calls == 8


def test_each_subagent_has_its_own_loop_until_it_stops(working):
    launch(working, name="a1")
    looping, busy = agent_writer(working, "a1", "Watch CI"), agent_writer(working, "a2")
    poll(looping, 9, "curl -H 'Authorization: Bearer sk-ant-api03-abcdefghijklmnopqrstuvwx' ci")
    poll(busy, 5)
    (loop,) = going_on(working)
    assert (loop.agent_id, loop.agent_title, loop.calls) == ("a1", "Watch CI", 9)
    assert loop.label.startswith("Bash curl") and "abcdefgh" not in loop.label
    looping.reply()
    assert not going_on(working)


def test_a_subagent_that_was_stopped_loops_no_more(working):
    helper = poll(agent_writer(launch(working, name="a1"), "a1"), 9)
    working.at = helper.at
    working.result(working.call("TaskStop", {"task_id": "a1"}))
    assert not going_on(working)


def test_a_checkpoint_carries_the_count_on(working, monkeypatch):
    monkeypatch.setattr(reader, "CHECKPOINT_BYTES", 1)
    helper = agent_writer(working, "a1")
    for _ in range(4):
        poll(working, 3)
        poll(helper, 3)
        resumed = going_on(working)
    fresh = reader.Reader(working.path, load_setup().price_table)
    fresh.catch_up()
    assert resumed == loop_costs.going_on(fresh.session) and [each.calls for each in resumed] == [12, 12]


def test_a_model_with_no_price_has_a_count_and_no_cost(root):
    writer = Writer(root / "projects/shop/other.jsonl", 1_798_200_000, model="mystery-1")
    writer.prompt("Go.")
    (loop,) = going_on(poll(writer, 8))
    assert (loop.calls, loop.usd, loop.usd_per_minute) == (8, None, None)
