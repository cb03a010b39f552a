import csv
import io
import os

import pytest

from advisor.baseline.table import PriceTable
from advisor.report import digest
from advisor.usage import Tokens, Usage
from tests.support import advice_of, busy_day, grow, iso, respond, set_written, usage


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
    assert "estimated, and not in the total" in command("report").out


def test_the_other_ttl_is_priced_as_it_would_have_been_billed(new_session, command):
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
    assert "use-1h-ttl" in [each["name"] for each in reports[0]["habits"]]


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
    assert command("report").out.startswith("over $")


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
    monkeypatch.setattr(digest, "_WORTH_A_POOL", 0)
    monkeypatch.setattr(digest, "_BATCH_BYTES", 1)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    assert command("report", "--json").json == alone


def test_no_history_is_said_in_words(command):
    assert command("report") == (0, "No billed responses were found.\n", "")


def test_a_report_that_could_read_nothing_has_no_total(writer, command):
    writer.path.write_text("no transcript\n")
    assert command("report", "--json").json["totals"]["usd"] is None
