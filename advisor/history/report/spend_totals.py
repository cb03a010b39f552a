"""Adds up the spend by day, project and model."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from advisor.history.digest import Digest, PricesOf
from advisor.pricing.price_table import USD_PER_SEARCH, PriceTable, Rates, canonical
from advisor.session.meter.ledger import Charge
from advisor.usage import Tokens, Usage

CLASSES = Tokens.__struct_fields__
UNDATED = "undated"
UNMEASURED = "no token counts"  # This label stands in for the model of a response that has no usage figures.
_NO_BILL = (Usage(UNMEASURED, Tokens()),)
_ZONE_STEP = 900  # In every time zone, a day begins on a multiple of this many seconds.


class SpendLine(Struct):
    """The responses of one model, in one project, on one day."""

    day: str
    project: str
    model: str
    responses: int = 0
    tokens: Tokens = Tokens()
    usd_by_class: tuple[float, ...] = (0.0,) * len(CLASSES)
    uncached_usd: float = 0  # What the same tokens would have cost with no cache at all.
    searches: int = 0
    priced: bool = True

    @property
    def priced_usd(self) -> float:
        return sum(self.usd_by_class) + self.searches * USD_PER_SEARCH

    @property
    def usd(self) -> float | None:
        return self.priced_usd if self.priced else None

    @property
    def caching_saved_usd(self) -> float:
        return self.uncached_usd - sum(self.usd_by_class)

    def absorb(self, other: "SpendLine") -> None:
        self.responses += other.responses
        self.tokens += other.tokens
        self.usd_by_class = tuple(sum(pair) for pair in zip(self.usd_by_class, other.usd_by_class, strict=True))
        self.uncached_usd += other.uncached_usd
        self.searches += other.searches
        self.priced &= other.priced


def lines_by_source(digest: Digest, price_table: PriceTable) -> dict[str, list[SpendLine]]:
    charges: dict[str, list[Charge]] = defaultdict(list)
    for charge in digest.charges.values():
        charges[charge.source].append(charge)
    return {source: _lines(each, digest.project, price_table) for source, each in charges.items()}


def of_charges(charges: Iterable[Charge], price_table: PriceTable) -> SpendLine:
    return total(_lines(charges, "", price_table))


def merged(lines: Iterable[SpendLine]) -> list[SpendLine]:
    """One line for each day, project and model, in that order."""
    groups = grouped(lines, lambda line: f"{line.day}\0{line.project}\0{line.model}")
    return [groups[name] for name in sorted(groups)]


def by_subagent_type(digests: Sequence[Digest], prices_of: PricesOf) -> dict[str | None, SpendLine]:
    """The spend of each type of subagent, most expensive first. The key None is for types that were not recorded."""
    lines: dict[str | None, list[SpendLine]] = defaultdict(list)
    for digest in digests:
        charges: dict[str | None, list[Charge]] = defaultdict(list)
        for key, charge in digest.charges.items():
            if charge.source == "subagent":
                charges[digest.subagent_types.get(key)].append(charge)
        for kind, own in charges.items():
            lines[kind].append(of_charges(own, prices_of(digest)))
    totals = {kind: total(own) for kind, own in lines.items()}
    return dict(sorted(totals.items(), key=lambda each: -each[1].priced_usd))


def _local_day(step: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(step * _ZONE_STEP))


class _RateGroup(NamedTuple):
    """Requests with the same day, project, model and rates are added up together and priced once, for speed."""

    day: str
    project: str
    model: str
    rates: Rates | None


def _lines(charges: Iterable[Charge], project: str, price_table: PriceTable) -> list[SpendLine]:
    # The keys have the fields of `_RateGroup`, but are plain tuples, which are quicker to make for every charge.
    groups: dict[tuple[str, str, str, Rates | None], list[Usage]] = defaultdict(list)
    later_passes: Counter[object] = Counter()  # A response counts once, however many passes it was billed for.
    day_of = cache(_local_day)
    for charge in charges:
        day = UNDATED
        if charge.at is not None:
            day = day_of(charge.at // _ZONE_STEP)
        for index, usage in enumerate(charge.bill or _NO_BILL):
            tariff = price_table.tariff_for(usage)
            rates = tariff.at(usage.tokens.context) if tariff else None
            key = (day, project, usage.model, rates)
            groups[key].append(usage)
            if index > 0:
                later_passes[key] += 1

    priced = []
    for key, usages in groups.items():
        priced.append(_line(_RateGroup(*key), usages, responses=len(usages) - later_passes[key]))
    return merged(priced)


def _line(group: _RateGroup, usages: list[Usage], responses: int) -> SpendLine:
    rows = [astuple(usage.tokens) for usage in usages]
    counts = [sum(column) for column in zip(*rows, strict=True)]
    tokens = Tokens(*counts)
    searches = sum(usage.searches for usage in usages)
    line = SpendLine(group.day, group.project, canonical(group.model), responses, tokens, searches=searches)
    rates = group.rates
    if rates is None:
        # A response that used no tokens costs nothing, even if its model has no known price.
        line.priced = group.model != UNMEASURED and tokens == Tokens()
        return line
    line.usd_by_class = tuple(count * rate for count, rate in zip(counts, astuple(rates), strict=True))
    line.uncached_usd = tokens.context * rates.input + tokens.output * rates.output
    return line


def grouped(lines: Iterable[SpendLine], by: Callable[[SpendLine], str]) -> dict[str, SpendLine]:
    groups: dict[str, SpendLine] = {}
    for line in lines:
        group = groups.setdefault(by(line), SpendLine(line.day, line.project, line.model))
        group.absorb(line)
    return groups


def total(lines: Iterable[SpendLine]) -> SpendLine:
    whole = SpendLine(day="", project="", model="")
    for line in lines:
        whole.absorb(line)
    return whole
