"""Each response once across forks and resumes, added up by day, project and model."""

import time
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from advisor.baseline.table import USD_PER_SEARCH, PriceTable, Rates, canonical
from advisor.report.digest import Digest
from advisor.session.ledger import Charge
from advisor.usage import Tokens

CLASSES = Tokens.__struct_fields__
UNDATED = "undated"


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
    digests.sort(key=lambda each: (each.ended, each.session))  # a copy goes on after its original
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


def lines(digests: Sequence[Digest], prices: PriceTable) -> list[Line]:
    # Requests at the same rates are added up first, so that each group is priced once.
    groups: dict[tuple[str, str, str, Rates | None], Line] = {}
    for digest in digests:
        for charge in digest.charges.values():
            day = _day(charge)
            for index, usage in enumerate(charge.bill):
                tariff = prices.tariff_for(usage)
                key = (day, digest.project, usage.model, tariff.at(usage.tokens.context) if tariff else None)
                line = groups.get(key) or groups.setdefault(key, Line(day, digest.project, canonical(usage.model)))
                line.responses += index == 0
                line.tokens += usage.tokens
                line.searches += usage.searches
    for (*_, rates), line in groups.items():
        if rates is None:
            line.priced = line.tokens == Tokens()
        else:
            line.usd_by_class = tuple(n * rate for n, rate in zip(astuple(line.tokens), astuple(rates), strict=True))
            line.uncached_usd = line.tokens.context * rates.input + line.tokens.output * rates.output
    merged = grouped(groups.values(), lambda line: f"{line.day}\0{line.project}\0{line.model}")
    return [merged[key] for key in sorted(merged)]


def grouped(each: Iterable[Line], by: Callable[[Line], str]) -> dict[str, Line]:
    groups: dict[str, Line] = {}
    for line in each:
        groups.setdefault(by(line), Line(line.day, line.project, line.model)).absorb(line)
    return groups


def total(each: Iterable[Line]) -> Line:
    return grouped(each, lambda _: "").get("") or Line("", "", "")


def _day(charge: Charge) -> str:
    return UNDATED if charge.at is None else time.strftime("%Y-%m-%d", time.localtime(charge.at))
