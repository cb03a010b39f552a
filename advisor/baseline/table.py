"""The dated price table, and what a request costs by it. Prices are USD per million tokens."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from advisor import locations, words
from advisor.usage import ONE_HOUR, Tokens, Usage

Price = Annotated[float, Meta(ge=0, le=1e6)]

FAST_TIMES = 2.0
US_ONLY_TIMES = 1.1
USD_PER_SEARCH = 0.01
NEW_CHARS_PER_TOKEN = 2.3  # the tokenizer of 4.7 and later

_SPELLING = re.compile(r"(?:.*/)?(?:([a-z-]+)\.)??(?:anthropic\.)?([^.]*?)(?:-\d{8})?(?:-v\d+(?::\d+)?|@\w+|-latest)*")
_REGION_TIMES = {"us-gov": 1.2} | dict.fromkeys(("us", "eu", "au", "jp", "apac"), 1.1)


class LongTier(Struct, frozen=True, forbid_unknown_fields=True):
    """Above this context the whole request is dearer."""

    above: int
    input_times: Price
    output_times: Price


class Model(Struct, frozen=True, forbid_unknown_fields=True):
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
    models: dict[str, Model]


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


def _split(spelling: str) -> tuple[str, str]:
    """The Bedrock region, if any, and the id as the table has it."""
    plain = spelling.strip().lower().removesuffix("[1m]")
    found = _SPELLING.fullmatch(plain)
    if not found or not found[2].startswith("claude-"):
        return "", plain
    return found[1] or "", found[2].removesuffix("-0")


def canonical(spelling: str) -> str:
    """The same id for the API's, Bedrock's and Vertex's spellings of a model."""
    return _split(spelling)[1]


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
    def __init__(self, overrides: Mapping[str, Mapping[str, object]] | None = None, multiplier: float = 1.0) -> None:
        """Raises ValueError for an override that is incomplete or ill-typed."""
        table = shipped()
        self.checked = table.checked
        self._models = table.models
        self._multiplier = multiplier
        self._tariffs: dict[tuple[str, bool, bool], Tariff | None] = {}
        for spelling, fields in (overrides or {}).items():
            known = self.model(spelling)
            merged = {**(msgspec.to_builtins(known) if known else {}), **fields}
            try:
                self._models[canonical(spelling)] = msgspec.convert(merged, Model, strict=False)
            except ValueError as error:
                raise ValueError(f'prices."{spelling}": {error}') from error

    def model(self, spelling: str | None) -> Model | None:
        return self._models.get(canonical(spelling)) if spelling else None

    def chars_per_token(self, spelling: str | None) -> float:
        model = self.model(spelling)
        return model.chars_per_token if model else NEW_CHARS_PER_TOKEN

    def tariff(self, spelling: str | None, fast: bool = False, us_only: bool = False) -> Tariff | None:
        if not spelling:
            return None
        key = (spelling, fast, us_only)
        if key not in self._tariffs:
            self._tariffs[key] = self._work_out(*key)
        return self._tariffs[key]

    def cost(self, usage: Usage) -> float | None:
        tariff = self.tariff(usage.model, usage.fast, usage.us_only)
        if tariff is None:
            return None if usage.tokens != Tokens() else usage.searches * USD_PER_SEARCH
        return tariff.cost(usage.tokens) + usage.searches * USD_PER_SEARCH

    def _work_out(self, spelling: str, fast: bool, us_only: bool) -> Tariff | None:
        region, name = _split(spelling)
        model = self._models.get(name)
        if model is None:
            return None
        residency = _REGION_TIMES.get(region, 1.0) if _pays_regional_premium(name) else 1.0
        scale = self._multiplier * max(residency, US_ONLY_TIMES if us_only else 1) * (FAST_TIMES if fast else 1) / 1e6
        short = 1.25 * model.input if model.write_5m is None else model.write_5m
        hour = 2 * model.input if model.write_1h is None else model.write_1h

        def rates(input_times: float, output_times: float) -> Rates:
            read, write_5m, write_1h, uncached = (
                p * scale * input_times for p in (model.read, short, hour, model.input)
            )
            return Rates(read, write_5m, write_1h, uncached, model.output * scale * output_times)

        base, long = rates(1, 1), model.long
        return Tariff(base, rates(long.input_times, long.output_times), long.above) if long else Tariff(base, base, 0)
