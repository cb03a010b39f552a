"""The benchmarks' own arithmetic, on invented sessions."""

import json
import sys
from itertools import product

import pytest

from advisor.config import Setup
from scripts import backtest, replay
from scripts.reading import __main__ as reading
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser, Habits
from scripts.savings.trace import Step, Trace
from scripts.savings.world import WORLDS, begin
from tests.support import START, grow


def invented(turns=8, requests=12):
    steps = [
        Step(START + 20 * index + 4_000 * (index > 50), 3_000, 500, index % requests == 0)
        for index in range(turns * requests)
    ]
    return Trace("shop", (2, 1, 358), 30_000, steps)


@pytest.mark.parametrize("world", WORLDS, ids=lambda world: world.name)
def test_hindsight_is_the_best_of_all_choices_and_the_engine_saves(world):
    work = invented()
    bills = [
        rivals.follow(lambda _, step, __, choice=choice: choice[work.steps.index(step) // 12 - 1], world, work)
        for choice in product((False, True), repeat=7)
    ]
    assert rivals.hindsight(world, work) == pytest.approx(min(bills))
    assert (
        min(bills) - 1e-9 <= AdvisedUser(world, work, Habits()).outcome().usd < rivals.follow(rivals.never, world, work)
    )


def test_a_reset_pays_for_its_re_reading():
    run = begin(WORLDS[0], invented())
    run.compact(START)
    for second in range(40):
        run.request(Step(START + second, 0, 0, False))
    assert run.context == pytest.approx(30_000 + 12_000 + 25_000)


def test_a_trace_has_no_resets_and_a_copy_adds_nothing(writer):
    grow(writer, 150_000).compact()
    writer.turn("Go on.", 5_000)
    seen = set()
    assert min(step.growth for step in trace.load(writer.path, seen).steps) >= 0
    assert trace.load(writer.path, seen) is None


def test_keeping_warm_saves_on_a_return_and_is_charged_for_a_session_that_never_resumes():
    world, keeps_warm = WORLDS[2], Habits(follows_advice=False, keeps_warm=True)
    abandoned = Trace("shop", (2, 1, 358), 150_000, [Step(START, 0, 500, True)])
    resumed = Trace("shop", (2, 1, 358), 150_000, [*abandoned.steps, Step(START + 700, 0, 500, True)])
    savings = [
        rivals.follow(rivals.never, world, each) - AdvisedUser(world, each, keeps_warm).outcome().usd
        for each in (abandoned, resumed)
    ]
    assert -0.36 < savings[0] < -0.03 and savings[1] == pytest.approx(savings[0] + 0.72 - 0.06, abs=0.01)


def test_a_reading_has_two_unlabelled_briefs_and_what_came_next(writer, tmp_path, monkeypatch):
    writer.turn("Speed up the export.", 9_000)
    writer.compact("The export is being made faster.")
    writer.turn("Now the import.")
    folder = tmp_path / "reading"
    monkeypatch.setattr(sys, "argv", ["reading", str(writer.path.parent), "briefs", "--into", str(folder)])
    reading.main()
    (key,) = json.loads((tmp_path / "reading-key.json").read_text()).values()
    briefs = {key[letter]: (folder / f"01/{letter}.md").read_text(encoding="utf-8") for letter in "AB"}
    assert briefs["summary"] == "The export is being made faster."
    assert "Speed up the export." in briefs["ours"] and "import" not in briefs["ours"].rpartition(".jsonl")[2]
    assert "USER: Now the import." in (folder / "01/next.md").read_text()


def test_the_replay_sees_each_request_and_the_pauses(writer):
    writer.turn("Begin.", 170_000), writer.turn("Thanks."), writer.wait(4_000), writer.turn("Go on.", 1_000)
    seen = replay.replay(writer.path)
    assert {"cache-expiring", "cold-compact"} <= seen.findings[2] and seen.findings[0] == set()
    assert seen.leads == [("handoff", "no occasion"), ("handoff", "cold return")]


def test_the_backtest_holds_each_forecast_against_the_next_request(writer):
    writer.turn("Begin.", 60_000), writer.turn("Warm."), writer.wait(4_000), writer.turn("Cold.")
    found = list(backtest.forecasts(writer.path, Setup()))
    assert [(each.inputs.cache.state, each.hit) for each in found] == [("warm", True), ("cold", False)]
    assert max(each.error for each in found) < 0.03
