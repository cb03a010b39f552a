"""The demo's invented afternoon. The story writes only transcripts; every figure comes from the real engine."""

import copy
import json
import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from advisor import locations, words
from advisor.acting import guard
from advisor.advice.advice import Advice
from advisor.advice.from_files import advice_for
from advisor.brake import loops
from advisor.claude.plugin_heartbeat import Heartbeat, Pause
from advisor.claude.sessions import project_transcripts
from advisor.config import Setup
from advisor.demo.writer import Writer
from advisor.history.account import account
from advisor.live.app_state import Caption, CaptionLine
from advisor.moves.carry_on import CONTINUE
from advisor.moves.trim import TRIM
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import Answer, BrakeCheck, OrderRecord
from advisor.session import reader
from advisor.setup import settings_entries
from advisor.store import files, records
from advisor.usage import FIVE_MINUTES

NEXT_COMMAND = f"{locations.APP} install"

_GOAL = (
    "Move the session tokens to the new auth service. Never change the public schema, and keep the old cookies valid."
)
_TESTS = "pytest tests/auth -q"
_CAPTIONS = 11


class Scene(Struct, frozen=True):
    """After a scene's rows are written, the session's clock runs for `passes` while `lasts` seconds go by."""

    name: str
    caption: Caption
    lasts: float
    passes: float


def _caption(number: int, title: str, *lines: str | CaptionLine) -> Caption:
    styled = tuple(CaptionLine(line) if isinstance(line, str) else line for line in lines)
    return Caption(number, _CAPTIONS, title, styled)


class Story:
    def __init__(self, setup: Setup, at: float) -> None:
        self._setup = setup
        self._root = setup.root
        self._pause: Pause | None = None
        settings = settings_entries.with_hooks({}, [locations.APP])
        (self._root / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        self.main = self._session("7c1d52e0-auth", at, "shop", "fix-auth", "Move tokens to auth service")
        self._docs = self._session("31f8c6d4-docs", at, "shop", "docs", "Tidy the changelog")
        self._export = self._session("b94e07aa-export", at - 86_400, "billing", "main", "Monthly invoice export")

    def scenes(self) -> Iterator[Scene]:
        yield from self._morning()
        yield from self._lunch()
        yield from self._trim_and_undo()
        yield from self._afternoon()
        yield from self._long_turn()

    def beat(self, now: float) -> None:
        """Writes the plugin's heartbeat, as the story has the plugin installed."""
        records.HEARTBEATS.save(self.main.path.stem, Heartbeat(now, prompt=None, pause=self._pause))

    def _morning(self) -> Iterator[Scene]:
        main = self.main
        self._other_sessions()
        self._first_prompts()
        self._list_as_running(main, "idle")
        text = "session-advisor runs beside Claude Code. It prices each next move, and makes the one you pick."
        yield Scene("warm", _caption(1, "An invented session", text), lasts=6, passes=6)

        text = "Each request sends the whole conversation again. That is cheap while it is cached."
        caption = _caption(2, "Claude works", text)
        main.prompt("Now the refresh flow. Don't log any token, even in debug mode.")
        self._list_as_running(main, "busy")
        for name in ("refresh", "cookies", "middleware", "client", "store", "rotation"):
            main.read(f"src/auth/{name}.py", 14_000)
            main.edit(f"src/auth/{name}.py")
            main.run(f"{_TESTS} -k {name}", "12 passed", 16_000)
            yield Scene("working", caption, lasts=0.8, passes=20)

        call = main.call("Bash", {"command": "npm run dev"})
        self._list_as_running(main, "waiting", "permission prompt")
        yield Scene("waiting", caption, lasts=2.2, passes=20)
        main.result_in_background(call)
        main.reply("The refresh flow is moved, and the dev server is up. test_skew still fails.")
        self._list_as_running(main, "idle")

    def _lunch(self) -> Iterator[Scene]:
        main = self.main
        text = "The cache lasts an hour. You are warned before it ends, but are at lunch."
        caption = _caption(3, "A warning", text)
        yield Scene("pause", caption, lasts=2, passes=main.touched + 3_001 - main.at)
        yield Scene("expiring", caption, lasts=6, passes=590)

        main.wait(720)
        self.beat(main.at)
        stopped = guard.compaction(main.path, "", main.at, self._setup) or ""
        for marker in records.STOPPED.all_files():
            os.utime(marker, (main.at, main.at))  # The account dates the guard's stop by its file.
        prices = "".join(stopped.splitlines()[1:2])
        lines = (
            "You type /compact on a cold cache. Our guard, a hook, asks first:",
            CaptionLine("", lead=f'"{prices}"'),
        )
        yield Scene("cold", _caption(4, "A guard stops you, once", *lines), lasts=8, passes=8)

        caption = _caption(
            5,
            "What each move keeps",
            CaptionLine(" all that was said. Old tool output moves to files.", lead="Trim:"),
            CaptionLine(" a summary, and your messages.", lead="Compact:"),
            CaptionLine(" a brief of what was said, in a new session. No tool output.", lead="Handoff:"),
        )
        yield Scene("choosing", caption, lasts=12, passes=12)

    def _trim_and_undo(self) -> Iterator[Scene]:
        prices = self._advice().prices
        untrimmed = copy.copy(self.main)
        rows = self.main.path.read_bytes()
        self._trim()
        text = (
            f"One key, and no model call. Sending your next prompt costs {words.usd(prices[TRIM].usd)} "
            f"instead of {words.usd(prices[CONTINUE].usd)}. Claude's reply is extra."
        )
        yield Scene("trimmed", _caption(6, "You take its advice: trim", text), lasts=7, passes=7)

        untrimmed.at = self.main.at
        self.main = untrimmed
        files.write(self.main.path, rows)
        text = "Second thoughts? One key brings the whole conversation back, as it was."
        yield Scene("undone", _caption(7, "Undo", text), lasts=6, passes=6)

    def _afternoon(self) -> Iterator[Scene]:
        main = self.main
        self._trim()
        answer = Answer(OrderRecord(main.path.stem, "trim"), main.at)
        files.save(Path(mailbox.new_answer_file(main.path.stem)), answer)
        for prompt in ("Go on with the clock skew test.", "Now update the auth docs."):
            main.wait(120)
            main.prompt(prompt)
            main.read("src/auth/refresh.py", 3_000)
            main.edit("src/auth/refresh.py", prompt)
            main.run(_TESTS, "43 passed", 2_000)
            main.reply("That is done, and the tests pass.", 400)
        today = account.since(self._setup, main.at - 86_400, main.at)
        text = f"You trim after all, and work on. So far it {today.verdict}, and each request adds to that."
        yield Scene("saved", _caption(8, "What it saved", text), lasts=8, passes=8)

    def _long_turn(self) -> Iterator[Scene]:
        main = self.main
        main.wait(60)
        main.prompt("Port the tests, and check every export, side by side.")
        self._list_as_running(main, "busy")
        calls = [main.call("Agent", {"description": title}) for title in ("Port the tests", "Check exports")]
        porter = self._subagent("a1", "Port the tests")
        checker = self._subagent("a2", "Check exports")
        checker.read("exports/all.csv", 90_000)

        text = "Most of a bill comes while nobody types. You see what each agent spends."
        caption = _caption(9, "A long turn", text)
        for step in range(20):
            porter.at = checker.at = main.at
            porter.edit(f"tests/test_{step}.py")
            checker.run("exports status", "state: running")
            verdict = loops.verdict(self._advice(), BrakeCheck("loop", agent="a2"))
            if verdict.pause:
                self._pause = verdict.pause
                break
            yield Scene("agents", caption, lasts=0.5, passes=12)

        text = "One agent keeps asking the same thing, so it is paused. Nothing is lost while you decide."
        yield Scene("paused", _caption(10, "The brake", text), lasts=9, passes=9)

        self._pause = None
        for call, agent in zip(calls, (porter, checker), strict=True):
            agent.at = main.at
            agent.reply("Stopped.")
            main.result(call, "Its report.")
        for name in ("tokens", "refresh", "cookies", "exports"):
            main.read(f"tests/test_{name}.py", 12_000)
        main.reply("The tests are ported. The export check was stopped, and is unfinished.")
        self._list_as_running(main, "idle")
        text = "Trims, pings and the brake can run by themselves. Press q, and run:"
        lines = (text, CaptionLine("", lead=NEXT_COMMAND))
        yield Scene("end", _caption(11, "One command turns it all on", *lines), lasts=6, passes=6)

    def _subagent(self, agent_id: str, title: str) -> Writer:
        path = self.main.path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"
        agent = Writer(path, self.main.at, ttl=FIVE_MINUTES, startup=12_000, shared=0)
        files.save(path.with_suffix(".meta.json"), {"description": title})
        agent.prompt(title)
        return agent

    def _trim(self) -> None:
        context_after = self._advice().prices[TRIM].context_after or self.main.context
        self.main.prune(kept=context_after - self.main.startup)

    def _advice(self) -> Advice:
        read = reader.read(self.main.path, self._setup.price_table)
        return advice_for(read, self.main.at, self._setup, has_plugin=True)

    def _first_prompts(self) -> None:
        main = self.main
        main.prompt(_GOAL)
        for name in ("src/auth/tokens.py", "src/auth/models.py", "src/api/routes.py", "docs/auth.md"):
            main.read(name, 6_000)
        main.reply("The tokens are made in tokens.py, and checked in three routes.", 900)
        for request, tokens in (
            ("Start with issuing tokens.", 3_000),
            ("Now check them in the routes.", 9_000),
            ("Add tests for both.", 5_000),
        ):
            main.wait(150)
            main.prompt(request)
            main.read("src/auth/tokens.py", tokens)
            main.edit("src/auth/tokens.py", request, "new")
            main.run(_TESTS, "31 passed", 2_000)
            main.reply("That is done, and the tests pass.", 500)

    def _other_sessions(self) -> None:
        """One session is running beside the main one, and one ended yesterday."""
        self._docs.wait(300)
        self._docs.turn("Group the changelog by release.", 4_000)
        self._list_as_running(self._docs, "idle")
        for part in ("invoice model", "ledger", "currency rules", "CSV writer", "scheduler"):
            self._export.wait(200)
            self._export.turn(f"Look at the {part} before we change the export.", 22_000)
        os.utime(self._export.path, (self._export.at, self._export.at))

    def _session(self, name: str, at: float, project: str, branch: str, title: str) -> Writer:
        cwd = f"/home/dev/{project}"
        path = self._root / "projects" / project_transcripts.project_name(cwd) / f"{name}.jsonl"
        writer = Writer(path, at, cwd=cwd, branch=branch)
        writer.title(title)
        return writer

    def _list_as_running(self, writer: Writer, status: str, waiting_for: str | None = None) -> None:
        session_id = writer.path.stem
        entry = {"pid": os.getpid(), "sessionId": session_id, "cwd": writer.cwd, "status": status}
        if waiting_for:
            entry["waitingFor"] = waiting_for
        files.write(self._root / "sessions" / f"{session_id}.json", json.dumps(entry).encode())
