"""Times the call in which the program prices a trim, saves what it moves, and gives the plugin its edits."""

import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import msgspec

from advisor.demo.writer import Writer
from advisor.plugin_link.protocol import PROTOCOL, ClientState, CompactionRequest, PluginRequest, PluginResponse
from scripts.speed.bench import Bench
from scripts.speed.result import Result

_ROUNDS = 3
_RESULT_TOKENS = 400  # Small results are the slow case, because each one gets a file of its own.


def trim(bench: Bench, context_tokens: int) -> Iterator[Result]:
    root = bench.folder / f"trim-{context_tokens}"
    transcript = root / "projects/long/0a1b2c3d-0000-4000-8000-000000000002.jsonl"
    _write_conversation(transcript, context_tokens)
    request = _request(transcript)
    seconds = []
    for _ in range(_ROUNDS):
        shutil.rmtree(transcript.parent / "trimmed", ignore_errors=True)
        ran = bench.run([bench.advisor, "plugin"], root, request)
        edits = msgspec.json.decode(ran.output, type=PluginResponse).trim
        if edits is None:
            raise SystemExit(f"Nothing was trimmed. The program printed: {ran.output[:300]}")
        files = len(edits.results)
        seconds.append(ran.seconds)
    yield Result.time(f"A trim of {context_tokens // 1_000}k tokens, into {files:,} files, first read", median(seconds))


def _write_conversation(transcript: Path, context_tokens: int) -> None:
    writer = Writer(transcript, time.time() - 6_000)
    while writer.context < context_tokens:
        writer.prompt("Run the next checks, please.")
        for _ in range(10):
            writer.run("make check", f"Checked {writer.context} items.", _RESULT_TOKENS)
        writer.reply()


def _request(transcript: Path) -> str:
    rows = [json.loads(line)["uuid"] for line in transcript.read_bytes().splitlines()]
    compaction = CompactionRequest("trim", is_automatic=False, rows=rows, blank_rows=[])
    request = PluginRequest(PROTOCOL, "compaction", ClientState(transcript.stem, str(transcript)), compaction)
    return msgspec.json.encode(request).decode()
