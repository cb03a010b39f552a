"""A real session reduced to its work, as if it had never been reset."""

import argparse
from pathlib import Path
from statistics import median

from msgspec import Struct

from advisor.baseline import priors
from advisor.baseline.price_table import PriceTable
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.session.reader import Reader
from advisor.session.records import Request
from scripts import corpus


class Step(Struct, frozen=True):
    at: float
    growth: int
    output: int
    prompted: bool
    can_ping: bool = True  # in the pause before it


class Trace(Struct, frozen=True):
    project: str
    release: tuple[int, ...]
    startup: int
    steps: list[Step]

    @property
    def shared(self) -> int:
        return round(priors.SHARED_SHARE * self.startup)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = corpus.parser_with_versions(description)
    parser.add_argument("--project", action="append", metavar="NAME", help="only this project; may be repeated")
    return parser


def chosen(arguments: argparse.Namespace) -> list[Trace]:
    seen: set[str] = set()
    wanted = arguments.project
    paths = [each for each in corpus.sessions(arguments.folder) if not wanted or each.parent.name in wanted]
    return [each for path in paths if (each := load(path, seen)) and each.release >= arguments.from_version]


def load(path: Path, seen: set[str]) -> Trace | None:
    """`seen` holds the responses that a fork or a resume has copied."""
    reader = Reader(path, PriceTable(), purpose="figures")
    try:
        reader.load()
    except AdvisorError:
        return None
    meter = reader.session.meter
    requests = [each for each in meter.requests if each.start is not None and each.id not in seen]
    seen.update(each.id for each in requests)
    if len(requests) < 2:
        return None
    sizes = [each.usage.tokens.context for each in requests]
    changes = [sizes[index] - sizes[index - 1] for index in range(1, len(sizes))]
    usual = round(median([change for change in changes if change >= 0] or [0]))
    startup = meter.learner.learned.startup or min(priors.STARTUP, sizes[0])
    # Where the real context shrank, the request's own growth is unknown.
    growths = [max(0, sizes[0] - startup), *(usual if change < 0 else change for change in changes)]
    idle = {each.id for each in requests if each.after_idle} - _after_an_exit_or_interruption(path)
    steps = [
        Step(each.start or 0, growth, each.usage.tokens.output, each.opens_turn, each.id in idle)
        for each, growth in zip(requests, growths, strict=True)
    ]
    return Trace(path.parent.name, reader.session.place.release, startup, steps)


def _after_an_exit_or_interruption(path: Path) -> set[str]:
    """The requests whose pause the plugin would not have pinged through."""
    stops, requests = set[int](), list[Request]()
    for _, _, session in corpus.walk(path, Setup()):
        requests = session.meter.requests
        if session.exit or session.meter.interrupted:
            stops.add(len(requests))
    return {each.id for index, each in enumerate(requests) if index in stops}
