"""Times a wheel install, in turn with ccusage, in about five minutes. It needs Linux or macOS."""

import tempfile
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from scripts import corpus
from scripts.speed import app, commands, splice, trim, waits
from scripts.speed.bench import Bench
from scripts.speed.result import Result

# On Linux a child's peak memory starts at its parent's, so the gigabyte comes first, while this process is small.
_PARTS = ("gigabyte", "waits", "trim", "history", "first-read", "frame", "board")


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

        def small() -> Path:
            """The median session, alone in its Claude folder."""
            middle = sorted(sessions, key=lambda path: path.stat().st_size)[len(sessions) // 2]
            return splice.write(bench.folder / "small/projects/short/0a1b2c3d.jsonl", [middle], 1_000_000)

        parts: dict[str, Callable[[], Iterable[Result]]] = {
            "waits": lambda: waits.in_a_session(bench, small(), spliced(100)),
            "trim": lambda: chain(trim.trim(bench, 100_000), trim.trim(bench, 500_000)),
            "history": lambda: commands.history(bench, peer, small().parents[2], root),
            "first-read": lambda: chain(
                commands.against_status_line(bench, peer, spliced(100)),
                commands.large_results(bench, peer, with_large_results()),
            ),
            "frame": lambda: app.first_frame(bench, spliced(100)),
            "board": lambda: app.board(bench, sessions),
            "gigabyte": lambda: chain(
                commands.gigabyte(bench, spliced(1_000)), app.following(bench, "1 GB", spliced(1_000))
            ),
        }
        results = chain.from_iterable(parts[name]() for name in arguments.only or _PARTS)
        corpus.print_table(("Work", "Measured", "Compared with"), results)


if __name__ == "__main__":
    main()
