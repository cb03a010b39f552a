"""What the engine is compared with. Every policy suffers the same auto-compaction."""

from collections.abc import Callable
from copy import copy

from scripts.savings.trace import Step, Trace
from scripts.savings.world import TRIGGER, Run, World, begin

Rule = Callable[[Run, Step, int], bool]  # the last argument is how many requests really remain


def never(run: Run, step: Step, remaining: int) -> bool:
    return False


def eight_remain(run: Run, step: Step, remaining: int) -> bool:
    return run.is_warm(step.at) and run.context > 50_000 and remaining >= 8


def at_150k(run: Run, step: Step, remaining: int) -> bool:
    return run.context >= 150_000


def follow(rule: Rule, world: World, trace: Trace) -> float:
    run = begin(world, trace)
    for index, step in enumerate(trace.steps):
        if run.context >= TRIGGER or (index and step.prompted and rule(run, step, len(trace.steps) - index)):
            run.compact(step.at)
        run.request(step)
    return run.usd


def hindsight(world: World, trace: Trace) -> float:
    """The cheapest choice of prompts at which to compact. Runs that compact at the same request are alike after it."""
    runs = [begin(world, trace)]
    for index, step in enumerate(trace.steps):
        compacted = [copy(run) for run in runs if run.context >= TRIGGER or (index and step.prompted)]
        for run in compacted:
            run.compact(step.at)
        runs = [run for run in runs if run.context < TRIGGER] + sorted(compacted, key=lambda run: run.usd)[:1]
        for run in runs:
            run.request(step)
    return min(run.usd for run in runs)
