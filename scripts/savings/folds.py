"""Tunes on all projects but one and scores on that one, in turn: python -m scripts.savings.folds FOLDER"""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from unittest.mock import patch

from advisor.baseline import priors
from advisor.pricing import future_cost
from scripts import corpus
from scripts.savings import rivals, trace
from scripts.savings.advised import AdvisedUser, Habits
from scripts.savings.trace import Trace
from scripts.savings.world import WORLDS, World

Setting = tuple[int, int]  # the look-ahead and the prior for growth

_GRID: list[Setting] = list(product((10, 15, 20, 25, 30), (900, 1_150)))


def _savings(world: World, each: Trace) -> tuple[float, dict[Setting, float]]:
    """In hindsight, and by the engine at each setting."""
    never, saved = rivals.follow(rivals.never, world, each), {}
    for look_ahead, growth in _GRID:
        with patch.object(future_cost, "LOOK_AHEAD", look_ahead), patch.object(priors, "GROWTH", growth):
            saved[look_ahead, growth] = never - AdvisedUser(world, each, Habits()).outcome().usd
    return never - rivals.hindsight(world, each), saved


def main() -> None:
    traces = trace.chosen(trace.parser_for(__doc__).parse_args())
    projects = sorted({each.project for each in traces})
    if len(projects) < 2:
        raise SystemExit("This needs sessions from two projects or more.")
    with ProcessPoolExecutor() as pool:
        results = {
            world: list(zip(traces, pool.map(partial(_savings, world), traces), strict=True)) for world in WORLDS
        }

    def share(world: World, settings: dict[str, Setting]) -> float:
        """Of what hindsight saves in these projects, each at its setting."""
        rows = [(best, by[settings[each.project]]) for each, (best, by) in results[world] if each.project in settings]
        return sum(saved for _, saved in rows) / (sum(best for best, _ in rows) or 1)

    def tuned_without(project: str) -> Setting:
        """The setting whose worst result, over the prices and tiers, is best."""
        others = [each for each in projects if each != project]
        scores = {setting: min(share(world, dict.fromkeys(others, setting)) for world in WORLDS) for setting in _GRID}
        return max(scores, key=scores.__getitem__)

    grid = ((*each, *(f"{share(world, dict.fromkeys(projects, each)):.1%}" for world in WORLDS)) for each in _GRID)
    corpus.print_table(("Look-ahead", "Growth", *(world.name for world in WORLDS)), grid)
    tuned = {project: tuned_without(project) for project in projects}
    corpus.print_table(("Held out", "Look-ahead", "Growth"), [(project, *each) for project, each in tuned.items()])
    corpus.print_table(("Prices", "Engine, held out"), [(world.name, f"{share(world, tuned):.1%}") for world in WORLDS])


if __name__ == "__main__":
    main()
