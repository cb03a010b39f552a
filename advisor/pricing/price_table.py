"""The dated price table, and what a request costs by it. Prices are USD per million tokens."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from advisor import locations, words
from advisor.usage import ONE_HOUR, Tokens, Usage

Price = Annotated[float, Meta(ge=0, le=1e6)]

FAST_TIMES = 2.0
USD_PER_SEARCH = 0.01
NEW_CHARS_PER_TOKEN = 2.3  # The tokenizer of Claude 4.7 and later fits this many characters in a token.

_SPELLING = re.compile(
    r"(?:.*?(?:(?<![\w-])(us-gov|us|eu|au|jp|apac)\.anthropic\.|[/.:_-]))?"
    r"(claude-[a-z0-9.-]+?)(?:-\d{8})?(?:-v\d+(?::\d+)?|[@:]\w+|-latest)*"
)
_REGION_TIMES = {"us-gov": 1.2} | dict.fromkeys(("us", "eu", "au", "jp", "apac", "regional"), 1.1)
_FAMILIES = ("claude", "opus", "sonnet", "haiku", "fable", "mythos", "arn:")


class LongTier(Struct, frozen=True, forbid_unknown_fields=True):
    """The higher prices that some models charge for the whole request once the context passes a size."""

    above: int
    input_times: Price
    output_times: Price


class ModelInfo(Struct, frozen=True, forbid_unknown_fields=True):
    input: Price
    output: Price
    read: Price
    write_5m: Price | None = None  # The default price of a five-minute cache write is 1.25 times the input price.
    write_1h: Price | None = None  # The default price of a one-hour cache write is twice the input price.
    window: Annotated[int, Meta(ge=100_000, le=10**9)] | None = None
    extends: bool = False  # The model has a 1M-token variant, which transcripts may not name.
    long: LongTier | None = None
    effort_change: Literal["rebuilds", "keeps", "unknown"] = "unknown"
    chars_per_token: Annotated[float, Meta(ge=1, le=10)] = NEW_CHARS_PER_TOKEN


class _File(Struct):
    checked: str
    models: dict[str, ModelInfo]


class Rates(Struct, frozen=True):
    """The price of each kind of token, in USD per token."""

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

    def with_read_weight(self, weight: float) -> "Tariff":
        """The same tariff with cache reads counted at a share of their price, as a plan counts them."""
        if weight == 1:
            return self
        base = replace(self.base, read=self.base.read * weight)
        long = replace(self.long, read=self.long.read * weight)
        return Tariff(base, long, self.long_above)

    def cost(self, tokens: Tokens) -> float:
        rates = self.long if tokens.context > self.long_above else self.base
        return (
            tokens.read * rates.read
            + tokens.write_5m * rates.write_5m
            + tokens.write_1h * rates.write_1h
            + tokens.input * rates.input
            + tokens.output * rates.output
        )


class _ModelId(NamedTuple):
    name: str  # The model's id as the price table spells it.
    region: str = ""  # Only Bedrock's model ids name a region.


@lru_cache(maxsize=256)
def _split(spelling: str) -> _ModelId:
    plain = spelling.strip().lower().removesuffix("[1m]")
    found = _SPELLING.fullmatch(plain)
    if not found:
        return _ModelId(plain)
    # Gateways spell claude-haiku-4-5 as claude-haiku-4.5 or as claude-4.5-haiku.
    name = found[2].replace(".", "-").removesuffix("-0")
    name = re.sub(r"^claude-([4-9](?:-\d+)?)-([a-z]+)$", r"claude-\2-\1", name)
    return _ModelId(name, region=found[1] or "")


@lru_cache(maxsize=256)
def canonical(spelling: str) -> str:
    """The same id for the API's, Bedrock's, Vertex's and gateways' spellings of a model."""
    return _split(spelling).name


def region_of(spelling: str) -> str:
    return _split(spelling).region


def is_claude(spelling: str) -> bool:
    return any(family in spelling.lower() for family in _FAMILIES)


def display_name(spelling: str | None) -> str:
    if spelling is None:
        return "unknown model"
    found = re.fullmatch(r"claude-([a-z]+)-(\d+(?:-\d+)?)", canonical(spelling))
    if not found:
        return spelling
    family = found[1].title()
    version = found[2].replace("-", ".")
    return f"{family} {version}"


def how_to_price(model: str) -> str:
    where = words.one_line(str(locations.config_file()), 300)
    return f'No price for {model}. Add [prices."{model}"] with input, output and read (USD per million) to {where}'


def _pays_regional_premium(model: str) -> bool:
    version = tuple(int(number) for number in re.findall(r"\d+", model))
    return version >= (4, 5)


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
        # With customised prices, Claude Code's own total for a session cannot be compared with ours.
        self.is_customised = bool(overrides) or multiplier != 1
        self._regions = dict(regions or {})
        self._tariffs: dict[tuple[str, bool, str], Tariff | None] = {}
        for spelling, fields in (overrides or {}).items():
            known = self.model(spelling)
            merged = msgspec.to_builtins(known) if known else {}
            merged.update(fields)
            try:
                self._models[canonical(spelling)] = msgspec.convert(merged, ModelInfo, strict=False)
            except ValueError as error:
                raise ValueError(f'price_table."{spelling}": {error}') from error

    def model(self, spelling: str | None) -> ModelInfo | None:
        if not spelling:
            return None
        return self._models.get(canonical(spelling))

    def chars_per_token(self, spelling: str | None) -> float:
        model = self.model(spelling)
        if model is None:
            return NEW_CHARS_PER_TOKEN
        return model.chars_per_token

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
        searches_usd = usage.searches * USD_PER_SEARCH
        if tariff:
            return tariff.cost(usage.tokens) + searches_usd
        if usage.tokens == Tokens():
            return searches_usd
        return None

    def _work_out(self, spelling: str, fast: bool, region: str) -> Tariff | None:
        model_id = _split(spelling)
        model = self._models.get(model_id.name)
        if model is None:
            return None
        region = model_id.region or self._regions.get(region, region)
        scale = self._multiplier
        if _pays_regional_premium(model_id.name):
            scale *= _REGION_TIMES.get(region, 1.0)
        if fast:
            scale *= FAST_TIMES

        base = _rates(model, scale)
        if model.long is None:
            return Tariff(base, long=base, long_above=0)
        long = _rates(model, scale, model.long.input_times, model.long.output_times)
        return Tariff(base, long=long, long_above=model.long.above)


def _rates(model: ModelInfo, scale: float, input_times: float = 1, output_times: float = 1) -> Rates:
    per_token = scale / 1e6
    write_5m = 1.25 * model.input if model.write_5m is None else model.write_5m
    write_1h = 2 * model.input if model.write_1h is None else model.write_1h
    return Rates(
        read=model.read * per_token * input_times,
        write_5m=write_5m * per_token * input_times,
        write_1h=write_1h * per_token * input_times,
        input=model.input * per_token * input_times,
        output=model.output * per_token * output_times,
    )
