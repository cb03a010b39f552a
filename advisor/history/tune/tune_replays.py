"""Reads the user's history, works out their present set-up, and replays each option against it."""

import gc
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from advisor import words
from advisor.claude import client_figures, plan_limit_log
from advisor.claude.sessions import project_transcripts
from advisor.claude.settings import ClientSettings
from advisor.config import Billing, Setup
from advisor.errors import AdvisorError
from advisor.history import find_transcripts
from advisor.history.replay import replay, trace
from advisor.history.replay.conversation import Conversation
from advisor.history.replay.trace import Trace
from advisor.history.replay.world import Outcome, Policy, World
from advisor.history.tune import setups
from advisor.history.tune.setups import Option
from advisor.pricing.billing import billing_of, read_weight_of
from advisor.pricing.context_limits import RESERVE
from advisor.pricing.price_table import PriceTable
from advisor.session.meter.meter_reading import MeterReading

_LONG_WORK_BYTES = 20 << 20  # From this much history, the work is shared among processes and shows its progress.
_MOST_WORKERS = 8
_RECENT_REQUESTS = 200  # The present cache lifetime is the one that most of this many latest requests had.

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


class History(Struct, frozen=True):
    traces: list[Trace]
    problems: list[str]
    latest_session: str
    is_long: bool

    @property
    def requests(self) -> int:
        return sum(len(each.steps) for each in self.traces)


class Comparison(Struct, frozen=True):
    billing: Billing | None
    read_weight: float
    present: Policy
    present_window: int | None  # None if auto-compaction is off.
    baseline: Outcome
    options: list[Option]  # The option that saves most comes first.


def read_history(setup: Setup, since: float | None) -> History:
    problems: list[str] = []
    found = find_transcripts.under([setup.root / "projects"], problems)
    sessions = [
        each for each in found if project_transcripts.is_session_file(each.path.name) and each.written >= (since or 0)
    ]
    sessions.sort(key=lambda each: -each.stamps[0].size)
    is_long = sum(each.stamps[0].size for each in sessions) >= _LONG_WORK_BYTES

    traces = []
    paths = [each.path for each in sessions]
    for result in _each_result(partial(_read, setup.price_table), paths, "Reading transcripts", is_long):
        if isinstance(result, str):
            problems.append(result)
        else:
            traces.append(msgspec.msgpack.decode(result, type=Trace))
    problems = [words.one_line(f"Left out: {problem}", 500) for problem in problems]

    traces = trace.counted_once(traces, since)
    priced = [each for each in traces if trace.can_be_priced(each, setup.price_table)]
    if len(priced) < len(traces):
        left_out = words.count(len(traces) - len(priced), "session")
        problems.append(f"Left out: {left_out} with a model that has no price or is not Claude")
    latest_session = ""
    if sessions:
        latest_session = max(sessions, key=lambda each: each.written).path.stem
    return History(priced, problems, latest_session, is_long)


def compare(history: History, setup: Setup, settings: ClientSettings, has_plugin: bool, now: float) -> Comparison:
    """The history must hold at least one session."""
    by_end = sorted(history.traces, key=lambda each: each.steps[-1].at)
    recent_steps = [step for each in by_end for step in each.steps][-_RECENT_REQUESTS:]
    recent_ttl = Counter(step.ttl for step in recent_steps).most_common(1)[0][0]
    ttl = settings.chosen_ttl or recent_ttl

    reading = MeterReading(ttl=recent_ttl, region=recent_steps[-1].region)
    billing = billing_of(reading, setup.config, settings, client_figures.load(history.latest_session))
    read_weight = read_weight_of(billing, setup, plan_limit_log.load(now))
    world = World(setup, settings, billing, read_weight, release=by_end[-1].release)

    present = Policy(ttl=ttl)
    if has_plugin:
        present = Policy(ttl=ttl, keeps_warm=setup.config.away.automatic, trims=setup.config.trim.automatic)
    present_window = _largest_window(world, present, history.traces)
    candidates = setups.candidates(present, present_window, is_plan=billing == "plan")

    policies = [present, *(each.on_top_of(present) for each in candidates)]
    run = partial(_run, world, msgspec.msgpack.encode(history.traces))
    baseline, *outcomes = _each_result(run, policies, "Replaying", history.is_long)
    options = [Option(changes, outcome, baseline) for changes, outcome in zip(candidates, outcomes, strict=True)]
    options.sort(key=lambda each: -each.saving_usd)
    return Comparison(billing, read_weight, present, present_window, baseline, options)


def _largest_window(world: World, present: Policy, traces: Sequence[Trace]) -> int | None:
    """The auto-compact window can differ from model to model."""
    triggers = [Conversation(world, present, each).limits.compact_at for each in traces]
    return max((trigger + RESERVE for trigger in triggers if trigger), default=None)


def _read(price_table: PriceTable, path: Path) -> bytes | str:
    """The encoded trace, or else the problem. Bytes pass between processes much faster than objects do."""
    try:
        return msgspec.msgpack.encode(trace.read(path, price_table))
    except AdvisorError as error:
        return str(error)


def _run(world: World, traces: bytes, policy: Policy) -> Outcome:
    return replay.run(world, policy, msgspec.msgpack.decode(traces, type=list[Trace]))


def _each_result(work: Callable[[_Task], _Result], tasks: list[_Task], label: str, is_long: bool) -> Iterator[_Result]:
    if not is_long:
        yield from map(work, tasks)
        return
    # Rich is imported late, so that only long runs wait for the import.
    from rich.console import Console
    from rich.progress import Progress

    # The progress bar must start no refresh thread, because the workers are forked while the bar is open.
    bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False, disable=not sys.stderr.isatty())
    pool = ProcessPoolExecutor(min(_MOST_WORKERS, os.cpu_count() or 1), initializer=_start_worker)
    try:
        with bar:
            progress = bar.add_task(label, total=len(tasks))
            for result in pool.map(work, tasks):
                bar.update(progress, advance=1, refresh=True)
                yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Ctrl+C reaches every process, and only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
