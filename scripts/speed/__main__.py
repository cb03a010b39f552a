"""Times a wheel install, in turn with ccusage. It needs Linux or macOS. docs/benchmarks.md gives the method."""

import tempfile
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from scripts import corpus
from scripts.speed import app, commands, splice, trim
from scripts.speed.bench import Bench
from scripts.speed.result import Result

_PARTS = ("commands", "results", "report", "gigabyte", "trim", "frame", "following", "board", "history", "day")


def main() -> None:
    parser = corpus.parser_for(__doc__)
    parser.add_argument("--peer", required=True, metavar="CCUSAGE", help="the path of ccusage's native binary")
    parser.add_argument("--only", action="append", choices=_PARTS, help="only this part; may be repeated")
    parser.add_argument("--cpu-time", action="store_true", help="time commands by CPU used, for a busy machine")
    arguments = parser.parse_args()
    root = arguments.folder.absolute()
    sessions = corpus.sessions(root)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.cpu_time)
        bench.install()
        peer = bench.install_peer(Path(arguments.peer))

        def spliced(megabytes: int) -> Path:
            path = bench.folder / f"{megabytes}/projects/long/0a1b2c3d-0000-4000-8000-{megabytes:012}.jsonl"
            if not path.exists():
                splice.write(path, sessions, megabytes * 1_000_000)
            return path

        def with_large_results() -> Path:
            path = bench.folder / "results/projects/long/0a1b2c3d-0000-4000-8000-000000000001.jsonl"
            return splice.write(path, splice.with_large_results(sessions), 100_000_000)

        def both() -> dict[str, Path]:
            return {"100 MB": spliced(100), "1 GB": spliced(1_000)}

        parts: dict[str, Callable[[], Iterable[Result]]] = {
            "commands": lambda: commands.against_status_line(bench, peer, spliced(100)),
            "results": lambda: commands.large_results(bench, peer, with_large_results()),
            "report": lambda: commands.report(bench, peer, root),
            "gigabyte": lambda: commands.gigabyte(bench, spliced(100), spliced(1_000)),
            "trim": lambda: trim.trim(bench),
            "frame": lambda: app.first_frame(bench, both()),
            "following": lambda: chain.from_iterable(app.following(bench, *each) for each in both().items()),
            "board": lambda: app.board(bench, sessions),
            "history": lambda: app.history(bench),
            "day": lambda: app.day(bench),
        }
        results = chain.from_iterable(parts[name]() for name in arguments.only or _PARTS)
        corpus.print_table(("Work", "Measured", "Compared with"), results)


if __name__ == "__main__":
    main()
