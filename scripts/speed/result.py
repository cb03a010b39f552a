"""One row of the table that the speed benchmark prints."""

from typing import NamedTuple


class Result(NamedTuple):
    work: str
    measured: str
    compared: str = ""

    @classmethod
    def ratio(cls, work: str, seconds: float, theirs: float, rival: str) -> "Result":
        return cls(work, _time(seconds), f"{seconds / theirs:.2f}x {rival} ({_time(theirs)})")

    @classmethod
    def sizes(cls, work: str, seconds: float, size: str, on_large: float, large_size: str) -> "Result":
        return cls(f"{work}, {size}", _time(seconds), f"{_time(on_large)} on {large_size}")

    @classmethod
    def time(cls, work: str, seconds: float) -> "Result":
        return cls(work, _time(seconds))

    @classmethod
    def memory(cls, work: str, megabytes: float) -> "Result":
        return cls(work, f"{megabytes:.0f} MB")


def _time(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.2f} s"
    return f"{1000 * seconds:.0f} ms"
