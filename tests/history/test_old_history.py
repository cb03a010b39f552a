"""A history that is months old, has forks in it, and may have been copied from another disk."""

import os
import shutil
import time

import pytest

from advisor import words
from advisor.advice import phrases
from advisor.claude.sessions import find_session
from advisor.live import session_survey
from advisor.moves.carry_on import CONTINUE
from advisor.moves.registry import MOVES
from tests.seat import MEDIUM, WIDE, opened, watching
from tests.support import Driver, advice_of, configure, grow, launch, load_setup, set_written, work

DAY = 86_400


def months_ago(months):
    return time.time() - months * 30 * DAY


def fork_of(original, new_session):
    fork = new_session("fork", at=original.at + 10)
    shutil.copy(original.path, fork.path)
    fork.parent = original.parent
    fork.turn("Try another way.")
    return fork


@pytest.fixture
def fork(new_session):
    original = grow(new_session("original", at=months_ago(5)), 100_000)
    return fork_of(original, new_session)


def surveyed():
    surveys = []
    session_survey.Surveyor(load_setup(), time.time(), surveys.append)._run()
    return surveys[-1]


def by_session(command):
    return {row["session"]: row["usd"] for row in command("report", "--json").json["by_session"]}


def ended(command):
    return {each["session"]["id"]: each for each in command("sessions", "--json", "--since", "52w").json["sessions"]}


@pytest.mark.usefixtures("programs")
async def test_the_sessions_page_lists_old_sessions_at_the_reports_figures(fork, command):
    counted = by_session(command)
    whole = words.usd(advice_of(fork).spend.measured_usd)
    async with opened(Driver(fork.path, time.time()).monitor, MEDIUM) as seat:
        await seat.see(f"{whole} with original")
        await seat.press("b")
        await seat.see(*(f"{words.usd(usd)} spent" for usd in counted.values()), "continued in fork", whole)


def test_the_dearest_session_is_listed_however_many_came_after_it(new_session, monkeypatch):
    monkeypatch.setattr(session_survey, "_MOST_ENDED", 2)
    monkeypatch.setattr(session_survey, "_DEAREST", 1)
    set_written(grow(new_session("dear", at=months_ago(9)), 100_000))
    for months in (1, 2, 3):
        cheap = new_session(f"cheap-{months}", at=months_ago(months))
        cheap.turn("Hello.")
        set_written(cheap)
    survey = surveyed()
    assert [past.advice.session.id for past in survey.ended] == ["cheap-1", "cheap-2", "dear"]
    assert survey.has_more


def test_status_keeps_a_forks_whole_total_and_the_report_reconciles_it(fork, command):
    whole_usd = command("status", "fork", "--json").json["spent_usd"]
    assert whole_usd == pytest.approx(sum(by_session(command).values()), abs=1e-4)
    assert "original" in command("status", "fork").out
    assert "Fork" not in command("status", "original").out
    assert words.usd(whole_usd) in command("report", "fork").out


def test_a_continued_session_points_to_its_continuation(fork, command):
    assert {name: each["continued_in"] for name, each in ended(command).items()} == {"original": "fork", "fork": None}
    text = command("sessions", "--since", "52w").out
    assert "--resume fork" in text
    assert "--resume original" not in text


def test_a_session_that_went_on_after_a_fork_is_not_stale(new_session, command):
    original = grow(new_session("original", at=months_ago(5)), 60_000)
    fork_of(original, new_session)
    original.turn("Stay with the first way.")
    assert [each["continued_in"] for each in ended(command).values()] == [None, None]


def test_a_cold_compaction_says_why_it_is_no_handoff(new_session, command):
    work(new_session("finished", at=months_ago(1)), 500_000, step=20_000)
    unfinished = work(new_session("unfinished", at=months_ago(1)), 500_000, step=20_000)
    unfinished.prompt("Now the tax rules.")
    unfinished.read("src/tax.py")
    ways = {name: each["way_back"] for name, each in ended(command).items()}
    assert (ways["finished"]["move"], ways["finished"]["why"]) == ("handoff", None)
    assert ways["unfinished"]["move"] == "compact"
    assert "did not finish" in ways["unfinished"]["why"]
    assert ways["unfinished"]["why"] in command("status", "unfinished", "--json").json["recommendation"]["reason"]


def test_the_latest_session_is_found_after_a_copy_reset_the_file_times(new_session, root, tmp_path):
    for copied_at, months in enumerate((3, 1, 11)):
        session = new_session(f"months-{months}", at=months_ago(months))
        session.turn("Hello.")
        os.utime(session.path, (time.time(), time.time() - 10 + copied_at))
    assert find_session.elsewhere(root, tmp_path).stem == "months-1"


def test_a_plan_is_explained_only_while_it_is_a_guess(writer):
    grow(writer, 60_000)
    guessed = phrases.currency(advice_of(writer))
    configure('billing = "plan"')
    stated = phrases.currency(advice_of(writer))
    assert "billing" in guessed and "billing" not in stated


def test_no_move_both_saves_and_is_never_repaid(writer):
    for _ in range(12):
        writer.turn("Look at the next part.", 1_000)
        advice = advice_of(writer, after=DAY)
        for move in MOVES:
            if move is not CONTINUE and advice.prices.break_even(move) is None:
                assert (advice.prices.saving(move) or 0) < 0.01


def test_a_compaction_with_no_bill_and_no_estimate_is_called_not_logged(writer, command):
    writer.compact(log=False)
    writer.turn("Go on.")
    out = command("report", "--all").out
    assert "not logged" in out
    assert "$?" not in out


def test_a_trim_is_advised_without_a_word_on_running_work(writer):
    work(writer, 200_000)
    launch(writer, "command")
    writer.reply()
    advice = advice_of(writer, after=4_000, has_plugin=True)
    assert advice.facts.running
    assert advice.recommendation.move.name == "trim"
    assert "npm run dev" not in advice.recommendation.reason


@pytest.mark.usefixtures("programs")
async def test_a_wide_screen_names_the_loss_once(writer):
    async with watching(work(writer, 400_000, step=20_000), size=WIDE) as seat:
        await seat.see("Loses:", "Costs now:")
        assert seat.text.count("Loses:") == 1
