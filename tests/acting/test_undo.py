"""Which moment an undo brings back, what it says first, and what it leaves on disk."""

import json
import time

import pytest

from advisor.acting import offer as offers
from advisor.acting import perform
from advisor.advice.from_files import quick_advice
from advisor.claude.sessions import continuations
from advisor.demo.writer import Writer
from advisor.errors import AdvisorError
from advisor.session import reader
from advisor.trim import trimmed_files
from tests.fake_plugin import FakePlugin, beat, listening
from tests.support import configure, grow, launch, load_setup, notify, register, report_figures, respond, usage, work
from tests.trimming import STYLES, rewrite, rows_of


def offer(path):
    return offers.of(quick_advice(path, time.time(), load_setup()), "undo", load_setup())


def plan(path):
    return offer(path).undo_plan


def undone(path):
    """Undoes, and gives the transcript that the plugin was told to resume."""
    with listening(path.stem) as taken:
        perform.perform(offer(path), load_setup())
    (order,) = taken
    return path.with_stem(order["action"]["session"])


def history(path):
    return [row | {"forkedFrom": None} for row in rows_of(path)]


def files_beside(writer):
    return sorted(path.name for path in writer.path.parent.iterdir())


def resume(path, original):
    """Goes on writing in a copy, as the client does once it has loaded it."""
    writer = Writer(path, original.at + 1, cwd=original.cwd)
    writer.parent = rows_of(path)[-1]["uuid"]
    writer.context = plan(original.path).earlier.inputs.context
    return writer


def cleared(new_session, earlier):
    later = new_session("after-clear", at=earlier.at + 1)
    later.command("clear")
    continuations.note_clear("after-clear", earlier.path.stem)
    return later


def rewind_and_prompt(writer):
    writer.rewind()
    writer.turn("Another way.")


RESETS = {
    "trim": lambda writer: writer.prune(5_000),
    "compaction": lambda writer: writer.compact(),
    "rewind": rewind_and_prompt,
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", RESETS)
def test_the_copy_is_the_conversation_before_the_reset_and_costs_nothing(live, kind, style):
    writer = live()
    before = history(writer.path)
    context = quick_advice(writer.path, time.time(), load_setup()).inputs.context
    writer.wait(1)
    RESETS[kind](writer)
    rewrite(writer.path, style)
    original = writer.path.read_bytes()

    offered = offer(writer.path)
    assert (offered.undo_plan.reset.kind, offered.undo_plan.earlier.inputs.context) == (kind, context)
    copy = undone(writer.path)
    assert history(copy) == before
    assert reader.read(copy, load_setup().price_table).totals.spent_usd == 0
    assert writer.path.read_bytes() == original


def test_a_reply_is_marked_as_paid_whatever_it_holds(live):
    writer = live()
    writer.prompt("Record the fork.")
    writer.result(writer.call("mcp__tracker__add", {"forkedFrom": "main"}))
    writer.prune(5_000)
    assert reader.read(undone(writer.path), load_setup().price_table).totals.spent_usd == 0


def test_the_report_does_not_change(live, command):
    writer = live()
    writer.compact(log=False)
    grow(writer, 100_000).prune(5_000)
    before = command("report", "--json").json["totals"]
    undone(writer.path)
    assert command("report", "--json").json["totals"] == before


def test_each_undo_goes_back_one_reset(live, new_session):
    first = live()
    writer = work(cleared(new_session, first), 70_000)
    before_first_trim = history(writer.path)
    writer.prune(5_000)
    work(writer, 70_000)
    before_second_trim = history(writer.path)
    writer.prune(6_000)

    once = undone(writer.path)
    assert history(once) == before_second_trim
    twice = undone(once)
    assert history(twice) == before_first_trim
    assert undone(twice) == first.path


def test_a_reset_in_a_copy_can_be_undone_too(live):
    writer = live()
    writer.prune(5_000)
    copy = resume(undone(writer.path), writer)
    copy.turn("Go on.", 2_000)
    before = history(copy.path)
    copy.prune(5_000)
    second_copy = undone(copy.path)
    assert history(second_copy) == before
    assert reader.read(second_copy, load_setup().price_table).totals.spent_usd == 0


def test_hidden_rows_that_open_a_rewinds_new_branch_are_left_out(live):
    """The client resumes from the last row, so one such row would bring back the rewound conversation."""
    writer = live()
    before = history(writer.path)
    writer.wait(1)
    writer.rewind()
    writer.row("user", message={"content": "<local-command-caveat>Ignore this.</local-command-caveat>"}, isMeta=True)
    writer.command("model")
    writer.turn("Another way.")
    assert history(undone(writer.path)) == before


def test_a_rewind_that_is_not_yet_in_the_transcript_is_undone(live):
    writer = live()
    before = history(writer.path)
    writer.wait(30)
    writer.rewind()
    report_figures(writer)
    assert plan(writer.path).reset.kind == "rewind"
    assert history(undone(writer.path)) == before


def test_after_a_clear_the_old_session_is_resumed_and_nothing_is_copied(live, new_session):
    writer = live()
    later = cleared(new_session, writer)
    assert undone(later.path) == writer.path
    assert files_beside(writer) == ["after-clear.jsonl", "cart.jsonl"]


def test_it_never_guesses_what_to_bring_back(live, new_session):
    writer = live()
    later = new_session("after-clear", at=writer.at + 1)
    later.command("clear")
    for path in (writer.path, later.path):
        with pytest.raises(AdvisorError):
            offer(path)


@pytest.mark.parametrize("kind", RESETS)
def test_prompts_since_are_counted_and_need_a_yes(live, command, kind):
    writer = live()
    RESETS[kind](writer)
    writer.turn("One more thing.")
    assert plan(writer.path).prompts_since == (2 if kind == "rewind" else 1)
    with listening("cart") as taken:
        assert (command("do", "undo").status, taken) == (1, [])
        assert (command("do", "undo", "--yes").status, len(taken)) == (0, 1)


def test_it_does_not_ask_if_nothing_is_left_behind(live, command):
    live().prune(5_000)
    with listening("cart"):
        assert command("do", "undo").status == 0


def test_a_trim_in_mid_turn_is_undone_to_that_step_after_asking(live):
    writer = live()
    writer.prompt("Go through the rest.")
    writer.read("a.py")
    before = history(writer.path)
    writer.prune(5_000, manual=False)
    writer.read("b.py")
    writer.reply()
    offered = offer(writer.path)
    assert (offered.undo_plan.prompts_since, offered.undo_plan.leaves_work_behind) == (0, True)
    assert history(undone(writer.path)) == before


def test_an_undone_cold_trim_is_not_made_again_until_the_next_cold_cache(new_session):
    configure("[trim]\nautomatic = 'cold'")
    writer = work(new_session(at=time.time() - 20_000), 150_000)
    writer.at = time.time() - 20
    writer.prompt("Back from lunch.")
    writer.wait(1)
    writer.prune(5_000, manual=False)
    writer.reply()
    FakePlugin(writer).ask()
    restored = resume(undone(writer.path), writer)
    restored.at = time.time()
    restored.touched = restored.at - 9_000
    plugin = FakePlugin(restored)
    assert "goes out trimmed" not in str(plugin.ask()["schedule"]["bands"])
    assert not plugin.ask("prompt")["trimsFirst"]

    restored.turn("Continue.")
    restored.wait(9_000)
    assert plugin.ask("prompt")["trimsFirst"]
    restored.prompt("Back again.")
    assert plugin.ask("step", status="busy")["trimsFirst"]


def test_running_work_counts_as_left_behind(live):
    writer = launch(live(), "command")
    writer.prune(5_000)
    assert plan(writer.path).leaves_work_behind


@pytest.mark.parametrize(("idle", "warmth"), [(0, "is warm until"), (4_000, "cold")])
def test_it_says_how_the_earlier_cache_stands(live, idle, warmth):
    writer = live(idle=idle)
    writer.wait(idle)
    writer.prune(5_000)
    writer.turn("This warms only the trimmed conversation.")
    assert warmth in " ".join(offer(writer.path).paragraphs)


def test_a_prompt_after_the_offer_stops_it(live):
    writer = live()
    writer.prune(5_000)
    offered = offer(writer.path)
    writer.turn("One more thing.")
    with listening("cart") as taken:
        assert "1 prompt" in perform.perform(offered, load_setup()).text
    assert (taken, files_beside(writer)) == ([], ["cart.jsonl"])


def test_a_refused_undo_leaves_no_copy_and_deletes_no_session(live, new_session):
    writer = live()
    writer.prune(5_000)
    later = cleared(new_session, writer)
    for path in (writer.path, later.path):
        with listening(path.stem, refusal="busy"), pytest.raises(AdvisorError):
            perform.perform(offer(path), load_setup())
    assert files_beside(writer) == ["after-clear.jsonl", "cart.jsonl"]


def test_the_copy_keeps_the_files_of_an_earlier_trim(live, root):
    writer = live()
    moved = trimmed_files.save(writer.path, "Old output")
    writer.prune(5_000, stub=f"[Trimmed: 1 line of output, now in {moved}]")
    work(writer, 70_000).compact()
    undone(writer.path)
    writer.path.unlink()
    trimmed_files.delete_unused(root / "projects")
    assert moved.exists()


def test_the_advice_and_the_automatic_trim_step_back(live):
    configure("[trim]\nautomatic = 'cold'")
    writer = live(idle=4_000, tokens=200_000)
    writer.at = time.time() - 10
    assert FakePlugin(writer).ask("prompt")["trimsFirst"]
    writer.prune(5_000)

    copy = resume(undone(writer.path), writer)
    copy.at = time.time()
    copy.touched = writer.touched
    assert not FakePlugin(copy).ask("prompt")["trimsFirst"]
    beat(copy.path.stem)
    assert quick_advice(copy.path, time.time(), load_setup()).recommendation.is_quiet


def test_only_the_copy_is_listed_once_the_client_has_loaded_it(live, command):
    writer = live()
    writer.prune(5_000)
    copy = resume(undone(writer.path), writer)
    register(copy)
    (listed,) = command("sessions", "--json").json["sessions"]
    assert copy.path.stem in json.dumps(listed)


def test_the_cache_hit_after_an_undo_is_not_taken_for_a_prompt_suggestion(live):
    writer = live()
    writer.wait(1)
    before = quick_advice(writer.path, time.time(), load_setup()).inputs.context
    writer.compact()
    copy = resume(undone(writer.path), writer)
    copy.prompt("Go on.")
    respond(copy, usage(read=before, write=20))
    assert reader.read(copy.path, load_setup().price_table).session.meter.unlogged == []


def test_a_rewind_that_the_plugin_made_is_priced_at_the_size_before_it(live):
    writer = live()
    writer.prompt("Read the big file.")
    writer.read("big.py", 40_000)
    writer.reply()
    before = quick_advice(writer.path, time.time(), load_setup()).inputs.context
    writer.wait(1)
    writer.rewind()
    writer.row("system", subtype="informational", content="session-advisor: rewound the conversation")
    offered = offer(writer.path)
    assert offered.advice.inputs.context < offered.undo_plan.earlier.inputs.context == before


@pytest.mark.parametrize("kind", ["subagent", "command"])
def test_work_that_ended_since_is_asked_about_and_reported_again(live, command, kind):
    writer = launch(live(), kind)
    writer.wait(1)
    writer.prune(5_000)
    notify(writer, status="<status>completed</status><result>Three gaps.</result>")
    with listening("cart") as taken:
        declined = command("do", "undo")
    assert (declined.status, "the 1 response" in declined.out, "told again" in declined.out) == (1, True, True)
    assert taken == []

    copy = undone(writer.path)
    assert "Three gaps." in rows_of(copy)[-1]["message"]["content"]
    assert rows_of(copy)[-1]["parentUuid"] == rows_of(copy)[-2]["uuid"]
    assert command("status", copy, "--json").json["running"] == []


@pytest.mark.parametrize("reset", ["trim", "clear"])
def test_claude_is_not_left_waiting_for_a_report_that_will_not_come(live, new_session, command, reset):
    earlier = launch(live(), "command")
    earlier.wait(1)
    present = cleared(new_session, earlier) if reset == "clear" else earlier
    if reset == "trim":
        earlier.prune(5_000)
    original = earlier.path.read_bytes()
    copy = undone(present.path)
    assert "No report" in rows_of(copy)[-1]["message"]["content"]
    assert (command("status", copy, "--json").json["running"], earlier.path.read_bytes()) == ([], original)


def test_a_notice_that_a_tool_only_printed_is_not_taken_for_the_jobs_own(live):
    writer = launch(live(), "command")
    writer.wait(1)
    writer.prune(5_000)
    writer.prompt("Show the log.")
    writer.run("cat log", "<task-notification><task-id>a1</task-id><status>completed</status></task-notification>")
    writer.reply()
    assert plan(writer.path).reported == []


@pytest.mark.parametrize("replies_since", [False, True])
def test_after_a_change_of_model_it_is_priced_cold(live, replies_since):
    writer = live()
    writer.wait(1)
    writer.prune(5_000)
    warm_usd = plan(writer.path).next_prompt.usd
    writer.command("model", "Set model to Sonnet 5.6")
    if replies_since:
        writer.model = "claude-sonnet-5-6"
        writer.turn("Go on.")
    assert "cold (model switched" in offer(writer.path).text
    assert plan(writer.path).next_prompt.usd > 5 * warm_usd


def test_the_session_that_was_set_aside_is_known_until_it_is_used_again(live):
    writer = live()
    writer.prune(5_000)
    copy = undone(writer.path)
    assert continuations.replaced() == {"cart": copy.stem}
    continuations.note_use("cart", time.time() + 60)
    assert continuations.replaced() == {}
