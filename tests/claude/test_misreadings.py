"""Ways in which users have seen other tools misread a transcript, each with the right value."""

import json
import tracemalloc
from pathlib import Path

import pytest

from advisor.claude.sessions import find_session, project_transcripts, running_sessions
from advisor.live.monitor import Monitor
from advisor.live.session_follower import Follower
from advisor.session import reader
from advisor.usage import Tokens
from tests.support import START, advice_of, grow, load_setup, register, respond, session_of, set_written, usage


def totals(command, *where):
    return command("report", *where, "--json").json["totals"]


def test_rows_of_one_response_count_once(writer, command):
    writer.prompt("Go.")
    for block in ({"type": "thinking"}, {"type": "text", "text": "Hm."}, {"type": "tool_use", "name": "Read"}):
        respond(writer, usage(read=100_000, output=50), content=[block], requestId="req_1")
    assert totals(command)["tokens"]["read"] == 100_000
    assert advice_of(writer).spend.measured_usd == pytest.approx(0.021)


def test_a_later_row_revises_the_output(writer, command):
    writer.prompt("Go.")
    for output, stop in ((9, None), (9, None), (159, "end_turn")):
        respond(writer, usage(write=1_000, output=output), stop=stop)
    assert totals(command)["tokens"]["output"] == 159
    assert advice_of(writer).inputs.context == 1_159


@pytest.mark.parametrize("replay_first", [False, True])
def test_a_side_question_that_replays_its_parent_adds_only_its_own_answer(writer, command, replay_first):
    writer.prompt("Go.")
    rows = [{"requestId": "req_1"}, {"requestId": "req_2", "isSidechain": True}]
    for fields in reversed(rows) if replay_first else rows:
        respond(writer, usage(read=50_000, output=10), **fields)
    respond(writer, usage(read=7_000, output=5), id="msg_aside", isSidechain=True)
    assert totals(command)["tokens"]["read"] == 57_000
    assert advice_of(writer).inputs.context == 50_010


def test_rows_copied_by_a_fork_count_once(writer, new_session, command):
    grow(writer, 60_000)
    before = totals(command)
    fork = new_session("fork", at=writer.at)
    fork.path.write_bytes(writer.path.read_bytes())
    respond(fork, usage(read=60_000, output=7), id="msg_new")
    after = totals(command)
    assert after["responses"] == before["responses"] + 1
    assert after["tokens"]["read"] == before["tokens"]["read"] + 60_000


def test_iterations_are_all_billed_but_only_the_last_is_the_context(writer, command):
    iterations = [
        usage(490_866, 2_496, 2, type="message"),
        usage(uncached=497_522, type="advisor_message", model="claude-fable-5-2"),
        usage(493_362, 1_226, 2, type="message"),
    ]
    writer.prompt("Go.")
    respond(writer, usage(984_228, 3_722, 4, iterations=iterations))
    assert advice_of(writer).inputs.context == 494_590
    assert totals(command)["tokens"] == {
        "read": 984_228,
        "write_5m": 3_722,
        "write_1h": 0,
        "input": 497_526,
        "output": 0,
    }
    assert advice_of(writer).spend.measured_usd == pytest.approx(
        (984_228 * 0.2 + 3_722 * 5 + 4 * 4 + 497_522 * 8) / 1e6
    )


def test_after_a_boundary_the_context_is_start_up_plus_what_was_kept_until_it_is_measured(writer):
    grow(writer, 61_895).compact(kept=5_706)
    inputs = advice_of(writer).inputs
    assert inputs.context == pytest.approx(writer.startup + 5_706, abs=50)
    assert inputs.context_is_estimated
    writer.turn("Go on.")
    inputs = advice_of(writer).inputs
    assert (inputs.context, inputs.context_is_estimated) == (writer.context, False)


@pytest.mark.parametrize("flagged", [True, False])
def test_a_synthetic_row_leaves_size_model_and_clock(writer, flagged):
    before = advice_of(grow(writer, 80_000)).inputs
    writer.wait(100)
    respond(writer, usage(), id="msg_error", model="<synthetic>", isApiErrorMessage=flagged)
    after = advice_of(writer).inputs
    assert (after.context, after.reading.model, after.cache) == (before.context, "claude-opus-5-6", before.cache)


@pytest.mark.parametrize(("model", "window"), [("claude-opus-5-6", 1_000_000), ("claude-next-9", None)])
def test_the_window_is_the_models_own_or_unknown(new_session, model, window):
    inputs = advice_of(grow(new_session(model=model), 187_000)).inputs
    assert inputs.limits.window == window
    assert inputs.context == pytest.approx(187_000, abs=1_000)


def test_sidechain_rows_do_not_extend_the_deadline(writer):
    deadline = grow(writer, 80_000).touched + 3600
    writer.wait(1_000)
    respond(writer, usage(write=9_000), id="msg_aside", isSidechain=True)
    writer.subagent(Tokens(write_5m=9_000))
    assert advice_of(writer).inputs.cache.expires_at == deadline


def test_the_clock_starts_with_the_request_not_its_reply(writer):
    writer.prompt("Think hard.")
    writer.wait(200)
    respond(writer, usage(write=40_000))
    assert advice_of(writer).inputs.cache.expires_at == START + 300


def test_clear_is_followed_while_the_registry_keeps_the_old_id(writer, new_session, root, project):
    sibling = new_session("sibling")
    for slot, each in enumerate((writer, sibling)):
        each.turn("Start.")
        register(each, slot)
    follower = Follower(root, project, writer.path)
    follower.update(running_sessions.running(root))
    cleared = new_session("after-clear", at=writer.at + 60)
    cleared.command("clear")
    sibling.wait(90)
    sibling.turn("The newest write of all.")
    set_written(writer, cleared, sibling)
    follower.update(running_sessions.running(root))
    assert follower.path == cleared.path


@pytest.mark.parametrize(
    ("cwd", "name"),
    [
        ("/home/dev/2_project-files", "-home-dev-2-project-files"),
        ("/home/dev/my app.v2", "-home-dev-my-app-v2"),
        ("/home/dev/项目", "-home-dev---"),
        ("/home/dev/cafe\u0301", "-home-dev-caf-"),
        ("C:\\code\\shop", "C--code-shop"),
    ],
)
def test_folder_names(cwd, name):
    assert project_transcripts.project_name(cwd) == name


def test_a_lossy_folder_name_is_confirmed_by_the_rows(new_session, root, tmp_path):
    ours, theirs = (new_session(name, cwd=str(tmp_path.resolve() / name)) for name in ("a_b", "a.b"))
    ours.turn("Ours.")
    theirs.wait(60)
    theirs.turn("Theirs, and newer.")
    set_written(ours, theirs)
    assert ours.path.parent == theirs.path.parent
    assert find_session.active(root, Path(ours.cwd)) == ours.path


def test_a_large_transcript_is_streamed_to_real_totals(writer):
    expected = advice_of(grow(writer, 60_000)).spend.measured_usd
    with writer.path.open("a") as file:
        file.writelines([json.dumps({"type": "api-request-blob", "data": "x" * 100_000}) + "\n"] * 300)
    tracemalloc.start()
    read = reader.read(writer.path, load_setup().price_table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert read.session.ledger.priced_usd == expected
    assert peak < writer.path.stat().st_size / 10


def test_the_app_waits_for_a_transcript_and_then_attaches(new_session, project):
    monitor = Monitor(project, None, load_setup, lambda: START)
    monitor.open()
    monitor.step()
    assert (monitor.state.advice, monitor.state.problems) == (None, ())
    new_session().turn("The first prompt, much later.")
    monitor.step()
    assert monitor.state.advice.session.id == "first-session"


def test_two_terminals_on_one_session_each_keep_their_own_turns(writer):
    """Each terminal goes on from its own last row, so their turns alternate in the file."""
    writer.turn("Shared start.", 5_000)
    ends = dict.fromkeys("AB", (writer.parent, writer.context, writer.cached))
    for terminal, number in (("A", 1), ("B", 1), ("A", 2), ("B", 2), ("A", 3)):
        writer.parent, writer.context, writer.cached = ends[terminal]
        writer.turn(f"Terminal {terminal}, prompt {number}.", 1_000)
        ends[terminal] = (writer.parent, writer.context, writer.cached)
    prompts = [turn.prompt for turn in session_of(writer).work.turns if turn.prompt]
    assert prompts == ["Shared start.", *(f"Terminal A, prompt {number}." for number in (1, 2, 3))]
