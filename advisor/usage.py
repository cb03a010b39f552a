"""Tokens by billing class, and the request that they were billed for."""

from collections.abc import Sequence

from msgspec import Struct

FIVE_MINUTES = 300
ONE_HOUR = 3600


class Tokens(Struct, frozen=True, gc=False):
    read: int = 0
    write_5m: int = 0
    write_1h: int = 0
    input: int = 0
    output: int = 0

    @property
    def written(self) -> int:
        return self.write_5m + self.write_1h

    @property
    def cached(self) -> int:
        """The number of tokens that are in the cache after the request."""
        return self.read + self.write_5m + self.write_1h

    @property
    def context(self) -> int:
        return self.read + self.write_5m + self.write_1h + self.input

    def times(self, count: int) -> "Tokens":
        return Tokens(*(count * each for each in (self.read, self.write_5m, self.write_1h, self.input, self.output)))

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.read + other.read,
            self.write_5m + other.write_5m,
            self.write_1h + other.write_1h,
            self.input + other.input,
            self.output + other.output,
        )


class Usage(Struct, frozen=True, gc=False):
    """One billed pass through a model."""

    model: str
    tokens: Tokens
    fast: bool = False
    region: str = ""  # A region such as "us" or "eu", or else the provider: "bedrock" or "vertex".
    searches: int = 0


def sum_if_known(costs: Sequence[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    if len(known) < len(costs):
        return None
    return sum(known, 0.0)
