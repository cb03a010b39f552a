"""The dated price table, and what a request costs by it. Prices are USD per million tokens."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from advisor import locations, words
from advisor.usage import ONE_HOUR, Tokens, Usage

Price = Annotated[float, Meta(ge=0, le=1e6)]

FAST_TIMES = 2.0
USD_PER_SEARCH = 0.01
NEW_CHARS_PER_TOKEN = 2.3  # the tokenizer of 4.7 and later

_SPELLING = re.compile(
    r"(?:.*?(?:(?<![\w-])(us-gov|us|eu|au|jp|apac)\.anthropic\.|[/.:_-]))?"
    r"(claude-[a-z0-9.-]+?)(?:-\d{8})?(?:-v\d+(?::\d+)?|[@:]\w+|-latest)*"
)
_REGION_TIMES = {"us-gov": 1.2} | dict.fromkeys(("us", "eu", "au", "jp", "apac", "regional"), 1.1)
_FAMILIES = ("claude", "opus", "sonnet", "haiku", "fable", "mythos", "arn:")


class LongTier(Struct, frozen=True, forbid_unknown_fields=True):
    """Above this context the whole request is dearer."""

    above: int
    input_times: Price
    output_times: Price


class ModelInfo(Struct, frozen=True, forbid_unknown_fields=True):
    input: Price
    output: Price
    read: Price
    write_5m: Price | None = None  # 1.25 times input unless given
    write_1h: Price | None = None  # twice input unless given
    window: Annotated[int, Meta(ge=100_000, le=10**9)] | None = None
    extends: bool = False  # has a 1M variant that transcripts do not mark
    long: LongTier | None = None
    effort_change: Literal["rebuilds", "keeps", "unknown"] = "unknown"
    chars_per_token: Annotated[float, Meta(ge=1, le=10)] = NEW_CHARS_PER_TOKEN


class _File(Struct):
    checked: str
    models: dict[str, ModelInfo]


class Rates(Struct, frozen=True):
    """USD per token."""

    read: float
    write_5m: float
    write_1h: float
    input: float
    output: float

    def write(self, ttl: int | None) -> float:
        return self.write_1h if ttl == ONE_HOUR else self.write_5m


class Tariff(Struct, frozen=True):
    """One model's rates with every multiplier applied."""

    base: Rates
    long: Rates
    long_above: float

    def at(self, context: float) -> Rates:
        return self.long if context > self.long_above else self.base

    def cost(self, tokens: Tokens) -> float:
        rates = self.long if tokens.context > self.long_above else self.base
        return (
            tokens.read * rates.read
            + tokens.write_5m * rates.write_5m
            + tokens.write_1h * rates.write_1h
            + tokens.input * rates.input
            + tokens.output * rates.output
        )


@lru_cache(maxsize=256)
def _split(spelling: str) -> tuple[str, str]:
    """The Bedrock region, if any, and the id as the table has it."""
    plain = spelling.strip().lower().removesuffix("[1m]")
    found = _SPELLING.fullmatch(plain)
    if not found:
        return "", plain
    # Gateways write claude-haiku-4.5, and some claude-4.5-haiku.
    model = found[2].replace(".", "-").removesuffix("-0")
    return found[1] or "", re.sub(r"^claude-([4-9](?:-\d+)?)-([a-z]+)$", r"claude-\2-\1", model)


def canonical(spelling: str) -> str:
    """The same id for the API's, Bedrock's, Vertex's and gateways' spellings of a model."""
    return _split(spelling)[1]


def region_of(spelling: str) -> str:
    return _split(spelling)[0]


def is_claude(spelling: str) -> bool:
    return any(family in spelling.lower() for family in _FAMILIES)


def display_name(spelling: str | None) -> str:
    if spelling is None:
        return "unknown model"
    found = re.fullmatch(r"claude-([a-z]+)-(\d+(?:-\d+)?)", canonical(spelling))
    return f"{found[1].title()} {found[2].replace('-', '.')}" if found else spelling


def how_to_price(model: str) -> str:
    where = words.one_line(str(locations.config_file()), 300)
    return f'No price for {model}. Add [prices."{model}"] with input, output and read (USD per million) to {where}'


def _pays_regional_premium(model: str) -> bool:
    return tuple(map(int, re.findall(r"\d+", model))) >= (4, 5)


def shipped() -> _File:
    return msgspec.json.decode(Path(__file__).with_name("prices.json").read_bytes(), type=_File)


class PriceTable:
    def __init__(
        self,
        overrides: Mapping[str, Mapping[str, object]] | None = None,
        multiplier: float = 1.0,
        regions: Mapping[str, str] | None = None,
    ) -> None:
        """`regions` gives each cloud provider's endpoint. Raises ValueError for a bad override."""
        table = shipped()
        self.checked = table.checked
        self._models = table.models
        self._multiplier = multiplier
        self.is_customised = bool(overrides) or multiplier != 1  # so the client's own total is at other prices
        self._regions = dict(regions or {})
        self._tariffs: dict[tuple[str, bool, str], Tariff | None] = {}
        for spelling, fields in (overrides or {}).items():
            known = self.model(spelling)
            merged = {**(msgspec.to_builtins(known) if known else {}), **fields}
            try:
                self._models[canonical(spelling)] = msgspec.convert(merged, ModelInfo, strict=False)
            except ValueError as error:
                raise ValueError(f'price_table."{spelling}": {error}') from error

    def model(self, spelling: str | None) -> ModelInfo | None:
        return self._models.get(canonical(spelling)) if spelling else None

    def chars_per_token(self, spelling: str | None) -> float:
        model = self.model(spelling)
        return model.chars_per_token if model else NEW_CHARS_PER_TOKEN

    def tariff(self, spelling: str | None, fast: bool = False, region: str = "") -> Tariff | None:
        if not spelling:
            return None
        key = (spelling, fast, region)
        if key not in self._tariffs:
            self._tariffs[key] = self._work_out(*key)
        return self._tariffs[key]

    def tariff_for(self, usage: Usage) -> Tariff | None:
        return self.tariff(usage.model, usage.fast, usage.region)

    def cost(self, usage: Usage) -> float | None:
        tariff = self.tariff_for(usage)
        if tariff is None:
            return None if usage.tokens != Tokens() else usage.searches * USD_PER_SEARCH
        return tariff.cost(usage.tokens) + usage.searches * USD_PER_SEARCH

    def _work_out(self, spelling: str, fast: bool, region: str) -> Tariff | None:
        spelled_region, name = _split(spelling)
        region = spelled_region or self._regions.get(region, region)
        model = self._models.get(name)
        if model is None:
            return None
        residency = _REGION_TIMES.get(region, 1.0) if _pays_regional_premium(name) else 1.0
        scale = self._multiplier * residency * (FAST_TIMES if fast else 1) / 1e6
        short = 1.25 * model.input if model.write_5m is None else model.write_5m
        hour = 2 * model.input if model.write_1h is None else model.write_1h

        def rates(input_times: float, output_times: float) -> Rates:
            read, write_5m, write_1h, uncached = (
                p * scale * input_times for p in (model.read, short, hour, model.input)
            )
            return Rates(read, write_5m, write_1h, uncached, model.output * scale * output_times)

        base, long = rates(1, 1), model.long
        return Tariff(base, rates(long.input_times, long.output_times), long.above) if long else Tariff(base, base, 0)
