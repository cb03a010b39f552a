"""Replays a workload under several policies. Each result is cached, so only the latest days are replayed again."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import msgspec
from msgspec.structs import replace

from advisor.history import cache, workers
from advisor.history.replay import replay
from advisor.history.replay.world import Bill, Policy, World
from advisor.history.tune.workload import PackedTrace, Workload
from advisor.history.workers import Progress
from advisor.session.checkpoints import checkpoint_version

_LONG_REPLAY_REQUESTS = 30_000  # From this many, replays are shared among processes and show their progress.

_Stored = dict[str, list[Bill]]  # For each policy's `repr`, a bill for each session of one spell.


def bills(
    world: World, policies: Iterable[Policy], workload: Workload, progress: Progress | None
) -> dict[Policy, list[Bill]]:
    """For each policy, the bill of each of the workload's sessions."""
    policies = list(dict.fromkeys(policies))
    spells = workload.spells()
    prices = checkpoint_version.of_prices(world.setup.price_table)
    conditions = cache.key(replace(world, setup=None), world.setup.config, prices)
    names = [f"replays of {spell[0].session}" for spell in spells]
    keys = [cache.key(conditions, data=b"".join(each.data for each in spell)) for spell in spells]
    stored = [cache.load(name, key, _Stored) or {} for name, key in zip(names, keys, strict=True)]

    missing = [(index, each) for index in range(len(spells)) for each in policies if repr(each) not in stored[index]]
    sizes = [Workload(spell).requests for spell in spells]
    total = sum(sizes[index] for index, _ in missing)
    if total < _LONG_REPLAY_REQUESTS:
        progress = None
    tasks = [(spells[index], policy) for index, policy in missing]
    results = workers.results(partial(_replay, world), tasks, in_parallel=progress is not None)
    done = 0
    for (index, policy), result in zip(missing, results, strict=True):
        stored[index][repr(policy)] = result
        done += sizes[index]
        if progress:
            progress("Replaying", done, total)

    for index in {index for index, _ in missing}:
        cache.save(names[index], keys[index], msgspec.msgpack.encode(stored[index]))
    return {policy: [bill for each in stored for bill in each[repr(policy)]] for policy in policies}


def _replay(world: World, task: tuple[list[PackedTrace], Policy]) -> list[Bill]:
    spell, policy = task
    pings_by_day: replay.PingsByDay = defaultdict(float)
    return [replay.of_session(world, policy, each.unpacked(), pings_by_day) for each in spell]
