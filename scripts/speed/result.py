"""One row of the table."""

from typing import NamedTuple


class Result(NamedTuple):
    work: str
    measured: str
    target: str
    met: str

    @classmethod
    def ratio(cls, work: str, seconds: float, theirs: float, rival: str, most: float) -> "Result":
        measured = f"{seconds / theirs:.2f}x ({_time(seconds)} against {_time(theirs)})"
        return cls(work, measured, f"{most}x {rival}", _verdict(seconds <= most * theirs))

    @classmethod
    def under(cls, work: str, value: float, most: float, unit: str) -> "Result":
        return cls(work, f"{value:.{1 if most < 10 else 0}f} {unit}", f"{most} {unit}", _verdict(value <= most))


def _time(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"


def _verdict(met: bool) -> str:
    return "yes" if met else "**no**"
