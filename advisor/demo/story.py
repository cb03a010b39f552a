"""The demo's invented afternoon: warm, expiring, cold, then compacted."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from advisor import locations
from advisor.client import folders
from advisor.demo.writer import Writer
from advisor.hooks import settings_entries

_GOAL = (
    "Move the session tokens to the new auth service. Never change the public schema, and keep the old cookies valid."
)
_SUMMARY = (
    "1. Primary Request and Intent:\nMove the session tokens to the new auth service, keeping old cookies valid.\n\n"
    "2. Files and Code Sections:\nsrc/auth/tokens.py, src/auth/refresh.py and src/auth/cookies.py were changed.\n\n"
    "3. Current Work:\nThe refresh test fails on clock skew."
)
_TESTS = "pytest tests/auth -q"


class Beat(Struct, frozen=True):
    """After a beat's rows are written, the session's clock runs for `passes` while `lasts` seconds go by."""

    name: str
    lasts: float
    passes: float


class Story:
    def __init__(self, root: Path, at: float) -> None:
        self._root = root
        self.is_compacted = False
        (root / "settings.json").write_text(
            json.dumps(settings_entries.with_hooks({}, [locations.APP])), encoding="utf-8"
        )
        self.main = self._session("7c1d52e0-auth", at, "shop", "fix-auth", "Move tokens to auth service")
        self._export = self._session("b94e07aa-export", at, "billing", "main", "Monthly invoice export")
        self._docs = self._session("31f8c6d4-docs", at, "shop", "docs", "Tidy the changelog")

    def beats(self) -> Iterator[Beat]:
        main = self.main
        self._opening()
        yield Beat("warm", 6, 6)
        main.prompt("Now the refresh flow. Don't log any token, even in debug mode.")
        for name in ("refresh", "cookies", "middleware", "client", "store", "rotation", "audit"):
            main.read(f"src/auth/{name}.py", 14_000)
            main.edit(f"src/auth/{name}.py")
            main.run(f"{_TESTS} -k {name}", "12 passed", 14_000)
            yield Beat("working", 1.2, 20)
        main.run(_TESTS, "FAILED tests/auth/test_refresh.py::test_skew - token expired 2 s early", 2_000, failed=True)
        main.reply(
            "The refresh flow is moved. I chose a grace period instead of syncing clocks; test_skew still fails."
        )
        yield Beat("large", 5, 5)
        yield Beat("pause", 3, 1_500)
        self._export.at = main.at
        self._export.turn("Add the tax columns to the export.", 9_000)
        yield Beat("pause", 3, main.touched + 3_001 - main.at)
        yield Beat("expiring", 12, 600)
        yield Beat("cold", 10, 240)
        yield from self.ending()

    def ending(self) -> Iterator[Beat]:
        main = self.main
        self.is_compacted = True
        main.compact(_SUMMARY)
        yield Beat("compacted", 5, 5)
        main.turn("Go on with the clock skew test.", 3_000, "The grace period now covers the skew.")
        yield Beat("resumed", 5, 5)

    def _opening(self) -> None:
        main = self.main
        main.prompt(_GOAL)
        for name in ("src/auth/tokens.py", "src/auth/models.py", "src/api/routes.py", "docs/auth.md"):
            main.read(name, 6_000)
        main.reply("The tokens are made in tokens.py, and checked in three routes.", 900)
        for request in ("Start with issuing tokens.", "Now check them in the routes.", "Add tests for both."):
            main.wait(150)
            main.prompt(request)
            main.read("src/auth/tokens.py", 3_000)
            main.edit("src/auth/tokens.py", request, "new")
            main.run(_TESTS, "31 passed", 2_000)
            main.reply("That is done, and the tests pass.", 500)
        self._export.at, self._docs.at = main.at - 700, main.at - 200
        for part in ("invoice model", "ledger", "currency rules", "CSV writer", "scheduler"):
            self._export.turn(f"Look at the {part} before we change the export.", 22_000)
        self._docs.turn("Group the changelog by release.", 4_000)

    def _session(self, name: str, at: float, project: str, branch: str, title: str) -> Writer:
        cwd = f"/home/dev/{project}"
        writer = Writer(
            self._root / "projects" / folders.project_name(cwd) / f"{name}.jsonl", at, cwd=cwd, branch=branch
        )
        writer.title(title)
        entry = self._root / "sessions" / f"{name}.json"
        entry.parent.mkdir(exist_ok=True)
        entry.write_text(json.dumps({"pid": os.getpid(), "sessionId": name, "cwd": cwd}), encoding="utf-8")
        return writer
