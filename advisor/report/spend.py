"""Each response once across forks and resumes, added up by day, project and model."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import astuple

from advisor.baseline.price_table import USD_PER_SEARCH, PriceTable, Rates, canonical
from advisor.report.digest import Digest
from advisor.session.ledger import Charge
from advisor.usage import Tokens, Usage

CLASSES = Tokens.__struct_fields__
UNDATED = "undated"
UNMEASURED = "no token counts"  # in place of a model
_NO_BILL = (Usage(UNMEASURED, Tokens()),)
_ZONE_STEP = 900  # every time zone's days begin on a quarter hour


class Line(Struct):
    """The responses of one model, in one project, on one day."""

    day: str
    project: str
    model: str
    responses: int = 0
    tokens: Tokens = Tokens()
    usd_by_class: tuple[float, ...] = (0.0,) * len(CLASSES)
    uncached_usd: float = 0  # the same tokens with no cache at all
    searches: int = 0
    priced: bool = True

    @property
    def priced_usd(self) -> float:
        return sum(self.usd_by_class) + self.searches * USD_PER_SEARCH

    @property
    def usd(self) -> float | None:
        return self.priced_usd if self.priced else None

    def absorb(self, other: "Line") -> None:
        self.responses += other.responses
        self.tokens += other.tokens
        self.usd_by_class = tuple(map(sum, zip(self.usd_by_class, other.usd_by_class, strict=True)))
        self.uncached_usd += other.uncached_usd
        self.searches += other.searches
        self.priced &= other.priced


def keep_once(digests: list[Digest], since: float | None) -> None:
    """Leaves each charge only with the session that first paid it, and drops those before `since`."""
    digests.sort(key=lambda each: (each.ended, each.session, each.project))  # a copy goes on after its original
    owners: dict[str, Digest] = {}
    for digest in digests:
        for key, charge in list(digest.charges.items()):
            owner = owners.get(key)
            if (since and (charge.at or 0) < since) or (owner and not charge.supersedes(owner.charges[key])):
                del digest.charges[key]
                continue
            if owner:
                del owner.charges[key]
            owners[key] = digest


def lines(digests: Sequence[Digest], price_table: PriceTable) -> list[Line]:
    return _lines(((digest.project, charge) for digest in digests for charge in digest.charges.values()), price_table)


def by_subagent_type(digests: Sequence[Digest], price_table: PriceTable) -> dict[str | None, Line]:
    """Dearest first. None stands for a type that was not recorded."""
    groups: dict[str | None, list[tuple[str, Charge]]] = defaultdict(list)
    for digest in digests:
        for key, charge in digest.charges.items():
            if charge.source == "subagent":
                groups[digest.subagent_types.get(key)].append((digest.project, charge))
    totals = {kind: total(_lines(charges, price_table)) for kind, charges in groups.items()}
    return dict(sorted(totals.items(), key=lambda each: -each[1].priced_usd))


def days(digests: Sequence[Digest]) -> dict[float, str]:
    """The day of each quarter of an hour that has a charge."""
    steps = {charge.at // _ZONE_STEP for each in digests for charge in each.charges.values() if charge.at is not None}
    return {step: local_day(step) for step in steps}


def local_day(step: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(step * _ZONE_STEP))


def _lines(charges: Iterable[tuple[str, Charge]], price_table: PriceTable) -> list[Line]:
    # Requests at the same rates are gathered first, so that each group is added up and priced once.
    groups: dict[tuple[str, str, str, Rates | None], list[Usage]] = defaultdict(list)
    later_passes: Counter[object] = Counter()  # a response counts once, however many passes it was billed for
    day_of = cache(local_day)
    for project, charge in charges:
        day = UNDATED if charge.at is None else day_of(charge.at // _ZONE_STEP)
        for index, usage in enumerate(charge.bill or _NO_BILL):
            tariff = price_table.tariff_for(usage)
            key = (day, project, usage.model, tariff.at(usage.tokens.context) if tariff else None)
            groups[key].append(usage)
            if index:
                later_passes[key] += 1
    found = (_line(*key, alike, len(alike) - later_passes[key]) for key, alike in groups.items())
    merged = grouped(found, lambda line: f"{line.day}\0{line.project}\0{line.model}")
    return [merged[key] for key in sorted(merged)]


def _line(day: str, project: str, model: str, rates: Rates | None, alike: list[Usage], responses: int) -> Line:
    counts = [sum(column) for column in zip(*[astuple(usage.tokens) for usage in alike], strict=True)]
    tokens, searches = Tokens(*counts), sum([usage.searches for usage in alike])
    line = Line(day, project, canonical(model), responses, tokens, searches=searches)
    if rates is None:
        line.priced = model != UNMEASURED and tokens == Tokens()
    else:
        line.usd_by_class = tuple(count * rate for count, rate in zip(counts, astuple(rates), strict=True))
        line.uncached_usd = tokens.context * rates.input + tokens.output * rates.output
    return line


def grouped(each: Iterable[Line], by: Callable[[Line], str]) -> dict[str, Line]:
    groups: dict[str, Line] = {}
    for line in each:
        groups.setdefault(by(line), Line(line.day, line.project, line.model)).absorb(line)
    return groups


def total(each: Iterable[Line]) -> Line:
    return grouped(each, lambda _: "").get("") or Line("", "", "")


def sum_if_known(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else sum(filter(None, costs), 0.0)
