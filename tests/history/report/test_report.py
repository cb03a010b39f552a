import csv
import io
import json
import os
import shutil

import pytest

from advisor import locations, text_table
from advisor.claude.sessions import continuations
from advisor.claude.transcript.tail import Tail
from advisor.demo.writer import Writer
from advisor.history import library
from advisor.history.report import cache_loss_causes
from advisor.history.report.restarts_and_compactions import Restart
from advisor.pricing.price_table import PriceTable
from advisor.session import history_records
from advisor.session.meter import cache_misses
from advisor.setup import plugin_files
from advisor.usage import Tokens, Usage
from tests.support import (
    START,
    advice_of,
    busy_day,
    configure,
    finding,
    grow,
    iso,
    respond,
    set_written,
    usage,
    write_json,
)


def test_totals_agree_with_status_and_with_each_breakdown(writer, new_session, command):
    other = grow(new_session("other", cwd="/home/dev/blog", model="claude-sonnet-5-6"), 60_000)
    spent = advice_of(busy_day(writer)).spend.measured_usd + advice_of(other).spend.measured_usd
    report = command("report", "--json").json
    assert list(report["totals"]["tokens"]) == ["read", "write_5m", "write_1h", "input", "output"]
    sums = [sum(row["usd"] for row in report[f"by_{each}"]) for each in ("model", "project", "day")]
    sums.append(sum(report["totals"]["usd_by_class"].values()))
    sums.append(sum(float(row["usd"]) for row in csv.DictReader(io.StringIO(command("report", "--csv").out))))
    assert [report["totals"]["usd"], *sums] == pytest.approx([spent] * 6, abs=1e-5)


def test_one_session_one_project_or_everything(writer, new_session, command, project):
    for each in (writer, new_session("second"), new_session("third", cwd="/home/dev/blog")):
        each.turn("Go.")
    scopes = (["second"], [writer.path], [project], [writer.path.parent], [])
    assert [command("report", *each, "--json").json["totals"]["sessions"] for each in scopes] == [1, 1, 2, 2, 3]


def test_what_caching_saved(writer, command):
    writer.prompt("Go.")
    respond(writer, usage(read=1_000_000, write=100_000))
    assert command("report", "--json").json["totals"]["caching_saved_usd"] == pytest.approx(4.4 - 0.2 - 0.5)


def test_restarts_have_a_cause_and_a_cost(writer, command):
    grow(writer, 116_000).wait(4_000)
    writer.turn("After lunch.")
    writer.model = "claude-sonnet-5-6"
    writer.turn("On another model.")
    restarts = command("report", "--json").json["restarts"]
    assert [each["cause"] for each in restarts] == ["expired", "model switch"]
    assert [each["extra_usd"] for each in restarts] == pytest.approx([0.1 * 7.8, 0.116 * 3.9], abs=0.01)


def test_a_logged_compaction_has_its_bill_and_an_unlogged_one_only_an_estimate(writer, command):
    before = grow(writer, 200_000).context
    writer.wait(4_000)
    bill = writer.compact()
    grow(writer, 100_000).compact(log=False, manual=False)
    cold, warm = command("report", "--json").json["compactions"]
    assert cold["usd"] == pytest.approx(PriceTable().cost(Usage(writer.model, bill)))
    assert (cold["warm"], cold["trigger"], cold["seconds"], cold["tokens_before"]) == (False, "manual", 70, before)
    assert cold["tokens_after"] == pytest.approx(42_000, abs=100)
    assert (warm["warm"], warm["usd"], warm["tokens_after"]) == (True, None, None) and warm["estimated_usd"] > 0
    assert "estimated, and not in the total" in command("report", "--all").out


def test_the_other_ttl_is_priced_as_it_would_have_been_billed(new_session, command):
    configure('billing = "api"')
    short, long = (new_session(f"tier-{ttl}", ttl=ttl) for ttl in (300, 3600))
    for writer in (short, long):
        grow(writer, 150_000)
        for pause in (600, 900, 30, 5_000):
            writer.wait(pause)
            writer.turn("Go on.")
    difference = advice_of(short).spend.measured_usd - advice_of(long).spend.measured_usd
    reports = [command("report", each.path, "--json").json for each in (short, long)]
    assert [each["tiers"][0]["other_tier_saves_usd"] for each in reports] == pytest.approx(
        [difference, -difference], rel=0.02
    )
    assert "--apply" not in command("report", short.path).out


def test_since(writer, command):
    writer.turn("Long ago.")
    writer.wait(10 * 86_400)
    writer.turn("Lately.")
    set_written(writer)
    for spelling in ("2026-12-30", "2026/12/30", "2026.12.30", iso(writer.at - 60).lower()):
        assert command("report", "--since", spelling, "--json").json["totals"]["responses"] == 1
    assert "year first" in command("report", "--since", "01/02/2026").err


def test_an_unknown_model_makes_the_total_unknown(writer, new_session, command):
    writer.turn("Priced.")
    writer.model = "claude-next-9"
    writer.subagent(Tokens(input=5_000))
    totals = command("report", "--json").json["totals"]
    assert totals["usd"] is None and totals["priced_usd"] > 0 and totals["tokens"]["input"] == 5_003
    assert "Spent: over $" in command("report").out


def test_csv_cells_are_no_formulas(new_session, command):
    new_session(cwd="=HYPERLINK(1),x", model="@SUM(1)").turn("Go.")
    (row,) = csv.DictReader(io.StringIO(command("report", "--csv").out))
    assert (row["project"], row["model"], row["usd"]) == ("'=HYPERLINK(1),x", "'@sum(1)", "")


def test_a_file_that_is_no_transcript_is_named_and_the_rest_reported(writer, command):
    writer.turn("Go.")
    (writer.path.parent / "notes.jsonl").write_text("hello\n")
    report = command("report", "--json").json
    assert report["totals"]["responses"] == 1 and "notes.jsonl is not a transcript" in report["problems"][0]


def test_workers_give_the_same_report(new_session, command, monkeypatch):
    for name in "abc":
        busy_day(new_session(name))
    alone = command("report", "--json").json
    monkeypatch.setattr(library, "_LONG_READ_BYTES", 0)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    shutil.rmtree(locations.state_folder(), ignore_errors=True)
    assert command("report", "--json").json == alone


def test_no_history_is_said_in_words(command):
    status, out, err = command("report")
    assert (status, err) == (0, "")
    assert out.startswith("No billed responses were found.\n")
    assert "What session-advisor saved" in command("report", "--since", "7d").out


def test_a_report_that_could_read_nothing_has_no_total(writer, command):
    writer.path.write_text("no transcript\n")
    assert command("report", "--json").json["totals"]["usd"] is None


def test_the_report_fits_about_a_screen_and_all_adds_the_rest(new_session, command):
    for number in range(12):
        writer = busy_day(grow(new_session(f"s{number}-session", ttl=300), 100_000 + 20_000 * number))
    report = command("report", "--json").json
    lines = command("report").out.splitlines()
    assert len(lines) <= 32 and len(command("report", writer.path).out.splitlines()) <= 36
    assert f"${report['totals']['usd']:.2f}" in lines[0]
    first_screen = "\n".join(lines[:24])
    assert "Cart totals" in first_screen and "session-advisor saved" in first_screen
    assert f"about ${report['habits'][0]['saving_usd']:.2f}" in first_screen
    assert "Spend by day" in command("report", "--all").out


def test_a_fork_that_returns_after_six_minutes_would_have_gained_from_the_hour(new_session, command):
    original = grow(new_session("original", ttl=300), 200_000)
    without_fork = command("report", "--json").json["tiers"][0]["other_tier_saves_usd"]
    fork = new_session("fork", at=original.at + 360, ttl=300)
    shutil.copy(original.path, fork.path)
    fork.parent = original.parent
    fork.prompt("Try another way.")
    respond(fork, usage(write=200_500))
    assert command("report", "--json").json["tiers"][0]["other_tier_saves_usd"] > without_fork + 0.5


def test_sessions_add_up_to_the_total_and_a_fork_pays_only_for_its_own_work(writer, new_session, command):
    spent = advice_of(busy_day(writer)).spend.measured_usd
    fork = new_session("fork", at=writer.at + 10)
    shutil.copy(writer.path, fork.path)
    fork.parent = writer.parent
    fork.turn("Try another way.")
    report = command("report", "--json").json
    first, second = report["by_session"]
    assert (first["session"], first["title"], first["usd"]) == ("first-session", "Cart totals", pytest.approx(spent))
    assert (second["session"], second["responses"]) == ("fork", 1)
    assert first["usd"] + second["usd"] == pytest.approx(report["totals"]["usd"], abs=1e-5)
    assert sum(first["usd_by_cause"].values()) == pytest.approx(spent, abs=1e-5)
    set_written(writer, fork)
    alone = command("report", "fork", "--json").json
    assert alone["totals"]["usd"] == sum(row["usd"] for row in alone["by_prompt"]) == second["usd"]
    assert [row["inherited"] for row in alone["by_prompt"]] == [True] * 6 + [False]
    assert alone["copied_usd"] > 0


def test_the_main_cause_is_what_most_of_the_money_went_on(new_session, command):
    pausing = grow(new_session("pausing"), 100_000)
    for _ in range(3):
        pausing.wait(4_000)
        pausing.turn("Back again.")
    delegating = new_session("delegating")
    delegating.turn("Go.")
    delegating.subagent(Tokens(input=900_000))
    causes = {row["session"]: row["main_cause"] for row in command("report", "--json").json["by_session"]}
    assert causes == {"pausing": "lost cache", "delegating": "subagent"}


@pytest.mark.parametrize("last_seconds, prompts", [(10**6, 6), (1_000, 2)])
def test_the_prompts_add_up_to_the_total_of_their_report(writer, command, last_seconds, prompts):
    busy_day(writer)
    report = command("report", writer.path, "--since", iso(writer.at - last_seconds), "--json").json
    assert [row["number"] for row in report["by_prompt"]] == [1, 2, 3, 4, 5, 6][-prompts:]
    assert sum(row["usd"] for row in report["by_prompt"]) == pytest.approx(report["totals"]["usd"], abs=1e-5)
    assert report["by_item"][0]["name"].startswith("Read src/")


def test_titles_and_prompts_are_masked_and_cannot_drive_the_terminal(writer, command):
    token = "ghp_" + "a1B2" * 9
    writer.turn(f"Use \x1b[2J{token}\nnow.", 5_000)
    for scope in ([], [writer.path]):
        for form in ([], ["--json"]):
            out = command("report", *scope, *form).out
            assert "Use [secret] now." in out
            assert token not in out and "\x1b" not in out


def test_each_claude_folder_is_priced_by_its_own_settings(writer, home, command, project):
    model = "claude-sonnet-5-6"
    other = Writer(home / "work/projects" / writer.path.parent.name / "job.jsonl", writer.at, cwd=writer.cwd)
    for each in (writer, other):
        each.prompt("Go.")
        respond(each, usage(uncached=100_000), id=f"msg_bdrk_{each.path.stem}", model=model)
    write_json(home / "work/settings.json", {"model": f"eu.anthropic.{model}"})
    configure('claude_folders = ["~/work"]')
    for scope in ([], [], [project]):
        report = command("report", *scope, "--json").json
        usd = {row["session"]: row["usd"] for row in report["by_session"]}
        assert usd["job"] == pytest.approx(1.1 * usd["first-session"])
        assert report["totals"]["usd"] == pytest.approx(sum(usd.values()))
        assert len(report["by_day"]) == len(report["by_project"]) == 1
    assert command("report", "job", "--json").json["totals"]["usd"] == pytest.approx(usd["job"])


def test_each_cause_has_its_total_and_its_remedy(writer, command):
    for _ in range(2):
        grow(writer, 116_000).wait(4_000)
        writer.turn("After a break.")
    writer.model = "claude-sonnet-5-6"
    writer.turn("On another model.")
    report, text = command("report", "--json").json, " ".join(command("report").out.split())
    assert [(each["cause"], each["count"]) for each in report["causes"]] == [("expired", 2), ("model switch", 1)]
    costs = [sum(each["extra_usd"] for each in report[name]) for name in ("causes", "restarts")]
    assert costs[0] == pytest.approx(costs[1], abs=1e-5)
    assert all(each["remedy"] in text for each in report["causes"]) and "Switch models" in text


def test_every_cause_that_the_meter_names_is_explained():
    named = {
        *cache_misses._LIKELIEST_FIRST,
        *cache_misses._API_REASONS.values(),
        history_records.EXPIRED,
    } - history_records.EXPECTED_CAUSES
    found = cache_loss_causes.dearest_first([Restart("s", 0, each, 0, 1, 1.0) for each in [*named, "unexplained"]])
    assert len({each.remedy for each in found}) == len(named) + 1


def by_type(command, *arguments):
    rows = command("report", *arguments, "--json").json["by_subagent_type"]
    return {row["subagent_type"]: row["tokens"]["input"] for row in rows}


def launch(writer, agent, result=None, **arguments):
    call = writer.call("Task", {"prompt": "Look.", **arguments})
    content = [{"type": "tool_result", "tool_use_id": call, "content": "Found it."}]
    return lambda: writer.row("user", message={"content": content}, toolUseResult={"agentId": agent} | (result or {}))


def test_spend_by_subagent_type(writer, command):
    writer.turn("Go.")
    folder = writer.path.with_suffix("") / "subagents"
    for agent, size in (("a1", 1_000), ("a2", 2_000), ("a3", 400), ("a4", 50), ("a5", 6), ("acompact-1", 7)):
        writer.subagent(Tokens(input=size), agent)
    for agent in ("a1", "a2"):
        (folder / f"agent-{agent}.meta.json").write_text('{"agentType": "Explore"}\r\n', encoding="utf-8-sig")
    launch(writer, "a3", subagent_type="reviewer")()
    launch(writer, "a4", {"agentType": "general-purpose"})()
    expected = {"Explore": 3_000, "reviewer": 400, "general-purpose": 50, "compaction": 7, None: 6}
    assert list(by_type(command).items()) == list(expected.items())
    assert by_type(command, writer.path) == expected
    assert "type not recorded" in command("report", "--all").out


def test_a_subagent_nested_in_its_parents_rows_has_a_type_too(writer, command):
    writer.turn("Go.")
    finish = launch(writer, "a1", subagent_type="Plan")
    message = {"id": "msg_nested", "model": writer.model, "usage": usage(uncached=900)}
    writer.row("progress", data={"agentId": "a1", "message": {"type": "assistant", "message": message}})
    finish()
    assert by_type(command) == {"Plan": 900}


def test_an_old_subagent_file_is_read_once_and_belongs_to_its_sessions_project(new_session, command, monkeypatch):
    writers = [new_session(name) for name in ("first", "second")]
    for writer in writers:
        writer.turn("Go.")
        writer.path.write_text(writer.path.read_text().replace("2.1.358", "2.0.60"))
    row = writers[1].subagent(Tokens(input=900))
    shutil.rmtree(writers[1].path.with_suffix(""))
    writers[1].path.with_name("agent-a1.jsonl").write_text(json.dumps(row | {"cwd": "/elsewhere"}) + "\n")
    opened, begin = [], Tail.__init__
    monkeypatch.setattr(
        Tail, "__init__", lambda tail, path, *more: opened.append(path.name) or begin(tail, path, *more)
    )
    report = command("report", "--json").json
    assert [(row["project"], row["responses"]) for row in report["by_project"]] == [(writers[1].cwd, 3)]
    assert opened.count("agent-a1.jsonl") == 1


def test_unlogged_requests_are_estimated_apart_from_the_total(writer, command):
    grow(writer, 100_000)
    writer.result(writer.call("WebSearch", {"query": "rounding"}))
    writer.reply()
    measured = command("report", "--json").json["totals"]
    writer.row("system", subtype="away_summary", content="You were fixing the totals.")
    shutil.copy(writer.path, writer.path.with_name("fork.jsonl"))
    report = command("report", "--json").json
    recap, search = report["unlogged"]["by_kind"]
    assert [(each["kind"], each["requests"]) for each in (recap, search)] == [("recap", 1), ("web search", 1)]
    assert recap["estimated_usd"] == pytest.approx(100_000 * 0.2e-6, rel=0.25) and search["estimated_usd"] == 0.01
    assert report["unlogged"]["estimated_usd"] == pytest.approx(recap["estimated_usd"] + 0.01)
    assert report["totals"] == measured and "Not in that total" in command("report").out
    assert command("report", writer.path, "--since", iso(writer.at + 60), "--json").json["unlogged"]["by_kind"] == []


def test_a_response_with_no_token_counts_makes_the_total_unknown(writer, command):
    writer.turn("Go.")
    writer.prompt("Go on.")
    respond(writer, usage())
    report = command("report", "--json").json
    assert (report["totals"]["usd"], report["totals"]["responses"]) == (None, 2) and report["totals"]["priced_usd"] > 0
    assert report["problems"] == ["1 response came with no token counts, so the total is unknown"]


def test_lines_that_are_all_unreadable_leave_spend_unknown_as_in_status(writer, command):
    writer.prompt("Go.")
    with writer.path.open("a") as file:
        file.write('{"type": "assistant", "mess\n')
    assert command("report", "--json").json["totals"]["usd"] is command("status", "--json").json["spent_usd"] is None
    assert command("report").out.startswith("Spend is unknown")


def test_a_history_that_cannot_be_listed_is_not_free(writer, command, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", str(path))

    writer.turn("Go.")
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", denied)
        report = command("report", "--json").json
    assert report["totals"]["usd"] is None and "Permission denied" in report["problems"][0]


def test_a_short_table_row_runs_on_without_widening_a_column():
    rows = [("move", "cost", "saves"), ("compact", "$10.00", ""), ("rewind", "no earlier prompt")]
    assert text_table.lines(rows, "<>>") == [
        "move       cost  saves",
        "compact  $10.00",
        "rewind   no earlier prompt",
    ]


def test_a_loop_is_named_as_its_prompts_cause_and_as_the_thing_to_change(writer, root, command):
    grow(writer, 150_000).prompt("Wait for the build.")
    for _ in range(40):
        writer.run("gh run list", "in progress")
    writer.reply()
    writer.turn("Thanks.")
    report = command("report", writer.path, "--json").json
    (prompt,) = [each for each in report["by_prompt"] if each["loops"]]
    (loop,) = prompt["loops"]
    assert (prompt["prompt"], loop["call"], loop["calls"]) == ("Wait for the build.", "Bash gh run list", 40)
    assert 0.9 * prompt["usd"] < loop["usd"] < prompt["usd"]
    assert report["habits"][0]["name"] == "stop-loops"
    text = command("report", writer.path).out
    assert "loop of 40 calls" in text and "brake.loops" in text
    plugin_files.install(root, plugin_files.Installation(["session-advisor"]))
    configure("brake.loops = true")
    assert "brake.loops" not in command("report", writer.path).out
    assert command("report", writer.path, "--since", iso(writer.at - 1), "--json").json["habits"] == []


def test_the_live_rule_on_the_longer_lifetime_agrees_with_the_replay(new_session, command):
    writer = grow(new_session(ttl=300), 150_000)
    for pause in (600, 900, 30, 1_200):
        writer.wait(pause)
        writer.turn("Go on.")
    (tier,) = command("report", "--json").json["tiers"]
    assert finding(writer, "longer-ttl-pays").stake_usd == pytest.approx(tier["other_tier_saves_usd"], rel=0.03)


def test_a_subagents_loop_belongs_to_the_prompt_that_started_the_subagent(writer, command):
    writer.turn("Watch the build in the background.")
    agent = Writer(writer.path.with_suffix("") / "subagents/agent-a1.jsonl", writer.at)
    agent.prompt("Watch the build.")
    writer.wait(10)
    writer.turn("Meanwhile, fix the typo.")
    agent.wait(60)
    for _ in range(20):
        agent.run("gh run list", "in progress")
    agent.path.write_text(agent.path.read_text().replace('"isSidechain":false', '"isSidechain":true'))
    prompts = command("report", writer.path, "--json").json["by_prompt"]
    assert [[loop["calls"] for loop in prompt["loops"]] for prompt in prompts] == [[20], []]


def test_the_text_gives_a_conversation_one_row_through_undos_and_handoffs_but_not_through_a_clear(new_session, command):
    at = START
    for name in ("first", "undone", "handed", "cleared"):
        writer = new_session(name, at=at)
        if name == "handed":
            note = {"type": "hook_additional_context", "content": ["# Handoff: Cart"]}
            writer.row("attachment", attachment=note)
        at = grow(writer, 60_000).at + 10
    continuations.note_undo("first", "undone", at)
    continuations.note_clear("handed", "undone")
    continuations.note_clear("cleared", "handed")
    usd = {row["session"]: row["usd"] for row in command("report", "--json").json["by_session"]}
    table = command("report").out.split("\n\n")[1].splitlines()
    whole, parts, other = (line.split() for line in table[2:])
    assert whole[:2] == [f"${usd['first'] + usd['undone'] + usd['handed']:.2f}", "handed"]
    assert (parts[-6::2], other[1]) == (["first", "undone", "handed"], "cleared")


def test_projects_with_one_name_are_told_apart(new_session, command):
    for number, cwd in enumerate(("/a/shop/app", "/a/blog/app", "/b/shop/app", "/a/site")):
        new_session(f"s{number}", cwd=cwd).turn("Go.")
    table = command("report").out.split("\n\n")[1].splitlines()
    assert {line.split()[3] for line in table[2:]} == {"a/…/app", "blog/app", "b/…/app", "site"}
