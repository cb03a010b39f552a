"""The account of savings, checked against the bill of a twin session that does the same work without the advisor."""

import os
import time
from pathlib import Path

import pytest

from advisor import locations
from advisor.acting import guard
from advisor.history.account import account
from advisor.history.account.account_entries import saved_or_lost
from advisor.history.library import Library
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import Answer, BilledTokens, OrderRecord
from advisor.pricing import priors
from advisor.store import files
from tests.support import configure, load_setup, session_of, work

COLD = 4_000


@pytest.fixture
def twins(new_session, monkeypatch):
    """Two equal sessions. Invented sessions read nothing again after a move, so the account must assume none."""
    monkeypatch.setattr(priors, "REREAD", 0)
    start = time.time() - 86_400
    pair = [new_session(name, at=start) for name in ("advised", "twin")]
    for each in pair:
        each.turn("Hello.")
        work(each, 150_000, step=20_000)
        each.wait(10)
    return pair


def record(writer, verb, **fields):
    known = {name: fields.pop(name) for name in ("is_automatic", "cached") if name in fields}
    label = OrderRecord(writer.path.stem, verb, model=writer.model, estimate_usd=fields.pop("estimate", None), **known)
    files.save(Path(mailbox.new_answer_file(writer.path.stem)), Answer(label, writer.at, **fields))
    writer.wait(1)


def ping(writer, **fields):
    writer.touched = writer.at
    record(writer, "warm", usage=BilledTokens(cache_read_input_tokens=writer.cached, output_tokens=20), **fields)


def trim(writer, **fields):
    record(writer, "trim", **fields)
    writer.prune(20_000)
    writer.wait(1)


def go_on(*writers, turns=5, after=0):
    for writer in writers:
        writer.wait(after)
        for _ in range(turns):
            writer.turn("Go on.", 2_000)


def spent(*writers):
    return sum(session_of(writer).ledger.priced_usd for writer in writers)


def entries():
    return account.since(load_setup(), 0, time.time()).entries


@pytest.mark.parametrize("pause, turns, is_a_gain", [(COLD, 5, True), (0, 1, False), (0, 30, True)])
def test_a_trim_is_worth_the_difference_between_the_two_bills(twins, pause, turns, is_a_gain):
    advised, twin = twins
    for each in twins:
        each.wait(pause)
    trim(advised)
    go_on(*twins, turns=turns)
    (entry,) = entries()
    assert entry.net_usd == pytest.approx(spent(twin) - spent(advised), abs=0.01)
    assert (entry.net_usd > 0, entry.requests, entry.paid_usd) == (is_a_gain, 2 * turns, 0)


def test_a_later_expiry_counts_for_the_move_too(twins):
    advised, twin = twins
    trim(advised)
    go_on(*twins)
    go_on(*twins, after=COLD)
    assert entries()[0].net_usd == pytest.approx(spent(twin) - spent(advised), abs=0.01)


@pytest.mark.parametrize("tool, key", [("Read", "file_path"), ("Bash", "command"), ("Read", "the same file")])
def test_what_claude_really_read_again_is_taken_off_with_its_request(twins, tool, key):
    advised, twin = twins
    for each in twins:
        each.prompt("Look at the cart.")
        each.read("src/cart.py", 9_000)
        each.reply()
        each.wait(10)
    trim(advised)
    for each in twins:
        each.prompt("Go on.")
    if key == "the same file":
        advised.read("src/cart.py", 9_000)
    else:
        advised.result(advised.call(tool, {key: f"{advised.path.parent}/trimmed/advised/a1.txt"}), "old", 9_000)
    for each in twins:
        each.reply()
    go_on(*twins)
    (entry,) = entries()
    assert "9.0k read again" in entry.note
    assert entry.net_usd == pytest.approx(spent(twin) - spent(advised), abs=0.003)


def test_after_a_summary_some_rereading_is_assumed(twins, monkeypatch):
    record(twins[0], "compact")
    twins[0].compact()
    go_on(twins[0])
    without = entries()[0].net_usd
    monkeypatch.setattr(priors, "REREAD", 16_000)
    assert entries()[0].net_usd < without


def automatic(kind, now, count=5, **more):
    return account.latest_automatic(load_setup(), kind, count, now, **more)


def test_a_warm_trim_is_not_judged_before_it_has_had_time_to_repay(twins):
    advised, _ = twins
    trim(advised, is_automatic=True)
    go_on(advised, turns=1)
    (early,) = automatic("trim", advised.at)
    (abandoned,) = automatic("trim", advised.at + 86_400)
    go_on(advised, turns=15)
    (repaid,) = automatic("trim", advised.at)
    results = [(each.net_usd > 0, each.is_settled) for each in (early, abandoned, repaid)]
    assert results == [(False, False), (False, True), (True, True)]


def test_pings_are_settled_by_a_return_or_by_the_expiry(twins):
    advised, _ = twins
    ping(advised, is_automatic=True)
    assert [automatic("ping", advised.at + later)[0].is_settled for later in (60, COLD)] == [False, True]
    go_on(advised, after=60)
    assert automatic("ping", advised.at)[0].is_settled


def test_only_the_latest_automatic_actions_are_given_and_older_sessions_are_not_read(twins, monkeypatch):
    older, newer = twins
    ping(older, is_automatic=True)
    newer.wait(100)
    for is_automatic in (True, True, False):
        ping(newer, is_automatic=is_automatic)
        go_on(newer, turns=1, after=10)
    assert [each.session for each in automatic("ping", newer.at)] == ["twin", "twin", "advised"]
    assert len(automatic("ping", newer.at, after=older.at)) == 2 and automatic("trim", newer.at) == []
    asked, real = [], Library.with_ids
    monkeypatch.setattr(Library, "with_ids", lambda library, ids: asked.extend(ids) or real(library, ids))
    assert len(automatic("ping", newer.at, count=2)) == 2 and asked == ["twin"]


def test_a_ping_that_missed_is_named_and_its_rewrite_is_no_saving(twins):
    advised, _ = twins
    advised.wait(3_000)
    advised.touched = advised.at
    record(advised, "warm", cached=advised.cached, usage=BilledTokens(cache_creation_input_tokens=advised.cached))
    go_on(advised, after=3_000)
    (entry,) = entries()
    assert entry.note.startswith("1 missed the cache") and entry.net_usd < 0


def test_the_weeks_saving_is_unknown_until_something_was_done(twins):
    assert account.week_usd(load_setup(), time.time()) is None
    ping(twins[0])
    assert account.week_usd(load_setup(), time.time()) == entries()[0].net_usd
    assert account.week_usd(load_setup(), time.time() + 7 * 86_400) is None


def test_a_compaction_has_its_measured_bill_apart(twins):
    advised, twin = twins
    record(advised, "compact")
    advised.compact()
    go_on(*twins, turns=20)
    (entry,) = entries()
    assert entry.paid_usd > 0
    assert entry.net_usd == pytest.approx(spent(twin) - spent(advised), abs=0.01)


def test_a_handoff_is_followed_into_the_next_session(twins, new_session):
    advised, twin = twins
    record(advised, "handoff", successor="successor")
    successor = new_session("successor", at=advised.at)
    go_on(successor, twin, turns=10)
    assert entries()[0].net_usd == pytest.approx(spent(twin) - spent(advised, successor), abs=0.01)


def test_an_undone_move_saves_nothing_from_then_on_and_pays_for_the_cache_that_went_cold(twins, new_session):
    advised, twin = twins
    record(advised, "handoff", successor="successor")
    successor = new_session("successor", at=advised.at)
    for _ in range(2):
        go_on(successor, turns=1, after=2_000)
    before_undo = entries()[0]
    record(successor, "undo", successor="advised")
    advised.at = successor.at
    go_on(advised, successor)
    (entry,) = entries()
    (rewrite,) = session_of(advised).meter.misses.rebuilds
    assert entry.requests == before_undo.requests
    lost = rewrite.extra_usd(load_setup().price_table.tariff(twin.model))
    assert entry.net_usd == pytest.approx(before_undo.net_usd - lost)


def test_a_move_gets_no_credit_for_a_context_that_claude_code_would_have_compacted(twins):
    advised, twin = twins
    configure('autocompact = "200k"')
    trim(advised)
    for _ in range(30):
        advised.turn("Go on.", 2_000)
        if twin.context >= 167_000:
            twin.compact(output=round(priors.summary(twin.context)), manual=False)
        twin.turn("Go on.", 2_000)
    assert entries()[0].net_usd == pytest.approx(spent(twin) - spent(advised), abs=0.08)


def test_a_trim_that_the_transcript_does_not_show_and_a_refused_order_do_not_count(twins):
    advised, _ = twins
    record(advised, "trim")
    record(advised, "handoff", refusal="busy")
    record(advised, "warm", refusal="api-error", estimate=0.03)
    go_on(advised)
    assert entries() == ()
    trim(advised)
    assert [entry.kind for entry in entries()] == ["trim"]


def test_pings_that_kept_the_cache_are_worth_the_rewrite_less_their_bill(twins):
    advised, twin = twins
    for _ in range(2):
        advised.wait(3_000)
        ping(advised)
    twin.at = advised.at
    go_on(*twins, after=600)
    (entry,) = entries()
    assert entry.count == 2
    assert entry.avoided_usd == pytest.approx(spent(twin) - spent(advised), abs=0.01)
    assert entry.net_usd == pytest.approx(entry.avoided_usd - entry.paid_usd)


@pytest.mark.parametrize("back_after", [60, 2 * COLD, None])
def test_a_ping_that_saved_nothing_is_a_loss(twins, command, back_after):
    advised, _ = twins
    ping(advised)
    if back_after:
        go_on(advised, after=back_after)
    saved = command("report", "--json").json["saved"]
    assert saved["estimated_net_usd"] == -saved["paid_usd"] < 0
    assert "lost about" in command("report").out


def test_a_ping_with_no_bill_is_an_estimated_loss_and_no_measured_one(twins):
    record(twins[0], "warm", refusal="no-answer", estimate=0.03)
    (entry,) = entries()
    assert (entry.paid_usd, entry.net_usd) == (0, -0.03)


def stop_a_compaction(writer):
    writer.wait(COLD)
    assert guard.compaction(writer.path, "", writer.at, load_setup())
    (marker,) = (locations.state_folder() / "stopped").iterdir()
    os.utime(marker, (writer.at, writer.at))
    writer.wait(5)


@pytest.mark.parametrize("instead", ["go on", "trim"])
def test_a_stopped_compaction_is_set_once_against_what_was_done_instead(twins, instead):
    advised, twin = twins
    stop_a_compaction(advised)
    if instead == "trim":
        trim(advised)
    twin.wait(COLD)
    twin.compact(output=round(priors.summary(twin.context)))
    go_on(*twins, turns=3)
    assert sum(entry.net_usd for entry in entries()) == pytest.approx(spent(twin) - spent(advised), abs=0.02)


def test_a_stopped_compaction_that_was_made_all_the_same_saved_nothing(twins):
    advised, _ = twins
    stop_a_compaction(advised)
    advised.compact()
    go_on(advised)
    assert [(entry.kind, entry.net_usd) for entry in entries()] == [("stopped compaction", 0)]


def test_the_account_keeps_to_the_period_and_the_sessions_of_the_report(twins, command):
    for each in twins:
        ping(each)

    def count(*arguments):
        return len(command("report", *arguments, "--json").json["saved"]["entries"])

    assert (count(), count("twin"), count("--since", "12h")) == (2, 1, 0)


def test_without_its_transcript_a_bill_still_counts_and_the_effect_is_unknown(twins, command):
    ping(twins[0])
    twins[0].path.unlink()
    saved = command("report", "--json").json["saved"]
    assert saved["paid_usd"] > 0 and saved["estimated_net_usd"] is None


def test_a_ping_is_priced_at_the_tier_of_its_conversation(twins):
    record(twins[0], "warm", usage=BilledTokens(cache_read_input_tokens=150_000, cache_creation_input_tokens=10_000))
    assert entries()[0].paid_usd == pytest.approx(0.15 * 0.2 + 0.01 * 8)


@pytest.mark.parametrize(
    "usd, text", [(-0.84, "lost about $0.84"), (4.1, "saved about $4.10"), (-0.001, "lost <$0.01")]
)
def test_a_loss_is_called_a_loss(usd, text):
    assert saved_or_lost(usd) == text
