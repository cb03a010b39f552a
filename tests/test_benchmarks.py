"""The benchmarks' own arithmetic, on invented sessions."""

from itertools import product

import pytest

from advisor.config import Setup
from scripts import backtest, briefs, replay
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser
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
    assert min(bills) - 1e-9 <= AdvisedUser(world, work).bill() < rivals.follow(rivals.never, world, work)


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


def test_the_brief_benchmark_counts_only_what_is_used_again(writer):
    writer.prompt("Speed up the export. Never change the column order.")
    writer.read("src/export.py"), writer.read("src/unused.py"), writer.run("pytest tests/export")
    writer.compact("The work on export.py goes on.")
    writer.edit("src/export.py"), writer.read("src/new.py"), writer.run("pytest tests/export")
    scores = {name: counts for name, *counts in briefs.scores(briefs.trials(writer.path, Setup()))}
    assert scores["Files used again, by name"] == [1, 1, 1]
    assert scores["Files used again, by path"] == scores["Commands used again, whole"] == [1, 1, 0]
    assert scores["Constraints, word for word"] == [1, 1, 0]


def test_the_replay_sees_each_request_and_the_pauses(writer):
    grow(writer, 200_000).wait(4_000)
    writer.turn("Go on.")
    moments = replay.moments(writer.path)
    assert len(moments) == writer.path.read_text().count('"type":"assistant"')
    assert {"cache-expiring", "cold-compact"} <= moments[-2].rules
    assert [run[0].move for run in replay.runs(moments)] == ["continue", "compact"]


@pytest.mark.parametrize(("moves", "reversals"), [("aabbba", 1), ("aabbbba", 0), ("abc", 0)])
def test_what_counts_as_back_and_forth(moves, reversals):
    assert len(list(replay.reversals([replay.Moment(move, 0, set()) for move in moves]))) == reversals


def test_the_backtest_holds_each_forecast_against_the_next_request(writer):
    writer.turn("Begin.", 60_000), writer.turn("Warm."), writer.wait(4_000), writer.turn("Cold.")
    found = list(backtest.forecasts(writer.path, Setup()))
    assert [(each.inputs.cache.state, each.hit) for each in found] == [("warm", True), ("cold", False)]
    assert max(each.error for each in found) < 0.03
