"""Shortcuts from an invented transcript to what the product makes of it."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from advisor import config, locations
from advisor.advice.from_files import advice_for
from advisor.claude import client_figures
from advisor.demo.writer import Writer
from advisor.live.monitor import Monitor
from advisor.session import reader
from advisor.usage import Tokens

START = 1_798_200_000.0  # 2026-12-25T12:00:00Z


def claude_root():
    """The scratch one, which the `home` fixture sets."""
    return locations.claude_root()


def load_setup():
    return config.load(claude_root())


def advice_of(writer, after=0, **choices):
    """The session `after` seconds past the writer's clock, under the config and settings on disk."""
    setup = load_setup()
    return advice_for(reader.read(writer.path, setup.price_table), writer.at + after, setup, **choices)


def move_of(writer, after=0, **choices):
    return advice_of(writer, after, **choices).recommendation.move.name


def finding(writer, rule, after=0, **choices):
    advice = advice_of(writer, after, **choices)
    assert not advice.problems
    return next((each for each in advice.findings if each.rule == rule), None)


def grow(writer, tokens, step=20_000):
    """Ordinary turns, until the context is that large."""
    while writer.context < tokens - 1_000:
        writer.turn("Look at the next part of the module, please.", min(step, tokens - writer.context - 400))
    return writer


def work(writer, tokens, step=4_000, prompt="Move the cart totals to the pricing service."):
    """One long turn, so that no prompt is typed past any advice on the way."""
    writer.prompt(prompt)
    while writer.context < tokens - 1_000:
        writer.read(f"src/part_{writer.context}.py", min(step, tokens - writer.context - 400))
    writer.reply()
    return writer


def launch(writer, kind="subagent", name="a1", ends_turn=True):
    """Work that goes on in the background."""
    tool, arguments, output, details = {
        "subagent": (
            "Agent",
            {"description": "Find gaps", "prompt": "Look in src."},
            "Async agent launched",
            "agentId",
        ),
        "command": ("Bash", {"command": "npm run dev"}, "Command running in background", "backgroundTaskId"),
        "monitor": ("Monitor", {"description": "Watch CI", "command": "gh run watch"}, "Monitor started", "taskId"),
        "schedule": ("CronCreate", {"cron": "5 * * * *", "prompt": "Check the deploy."}, "Scheduled one-shot", "id"),
    }[kind]
    block = {"type": "tool_result", "tool_use_id": writer.call(tool, arguments), "content": output}
    writer.row("user", message={"content": [block]}, toolUseResult={details: name})
    if ends_turn:
        writer.reply("It is under way.")
    return writer


def agent_writer(writer, agent_id="a1", description=""):
    """Writes the file of a subagent that starts now."""
    path = writer.path.with_suffix("") / "subagents" / f"agent-{agent_id}.jsonl"
    agent = Writer(path, writer.at, writer.model, ttl=300, startup=12_000, shared=0)
    if description:
        write_json(path.with_suffix(".meta.json"), {"description": description})
    agent.prompt("Look into it.")
    return agent


def spawn_teammate(writer, name="checker"):
    call = writer.call("Agent", {"description": "Check the totals", "prompt": "Check them.", "name": name})
    block = {"type": "tool_result", "tool_use_id": call, "content": f"Spawned successfully.\nagent_id: {name}@shop"}
    writer.row("user", message={"content": [block]}, toolUseResult={"name": name, "team_name": "shop"})
    writer.reply("It is under way.")
    return writer


def teammate_writer(writer, name="checker"):
    """Writes the transcript of a teammate in a terminal of its own."""
    mate = Writer(writer.path.with_name(f"session-of-{name}.jsonl"), writer.at, cwd=writer.cwd)
    message = {"content": '<teammate-message teammate_id="team-lead">Check them.</teammate-message>'}
    mate.row("user", message=message, teamName="shop", agentName=name)
    return mate


def hear_from(writer, sender, **message):
    """A teammate's notice, and Claude's reply to it."""
    text = f'<teammate-message teammate_id="{sender}">\n{json.dumps(message)}\n</teammate-message>'
    writer.row("user", message={"content": text})
    writer.reply("Noted.")
    return writer


def refuse_at_limit(writer, limit="five_hour", resets_in=3_000):
    """The row for a request that a plan's limit refused. With no `limit`, it is an older client's."""
    quota = {"quotaLimits": {"rateLimitType": limit, "resetsAt": writer.at + resets_in}} if limit else {}
    writer.wait(1)
    respond(writer, usage(), model="<synthetic>", isApiErrorMessage=True, error="rate_limit", **quota)
    return writer


def notify(writer, name="a1", status="<status>completed</status>"):
    writer.row("user", message={"content": f"<task-notification><task-id>{name}</task-id>{status}</task-notification>"})
    writer.reply("It has reported.")


def configure(text):
    locations.config_file().write_text(text, encoding="utf-8")


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")
    return path


def register(writer, slot=1, pid=None, status="idle"):
    """List the session as running, as Claude Code does."""
    entry = {"pid": pid or os.getpid(), "sessionId": writer.path.stem, "cwd": writer.cwd, "status": status}
    return write_json(locations.claude_root() / "sessions" / f"{slot}.json", entry)


def session_of(writer):
    return reader.read(writer.path, load_setup().price_table).session


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def usage(read=0, write=0, uncached=0, output=0, **more):
    """As the API reports it, on the 5m tier."""
    counts = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    return counts | {"input_tokens": uncached, "output_tokens": output, **more}


def respond(writer, billed, id="msg_1", model=None, content=(), stop="end_turn", **fields):
    """An assistant row with exactly this usage."""
    message = {"id": id, "model": model or writer.model, "content": content, "stop_reason": stop, "usage": billed}
    return writer.row("assistant", message=message, **fields)


def report_figures(writer, **fields):
    """What Claude Code passes to a status line just now."""
    figures = {"at": writer.at, "model": writer.model, "context": writer.cached + 3}
    client_figures.save(writer.path.stem, client_figures.ClientFigures(**figures | fields))


def busy_day(writer):
    """Every kind of row that the writer knows: work, a subagent, a rewind, an expiry and a compaction."""
    writer.title("Cart totals")
    writer.turn("Fix the rounding of cart totals. Never change the public schema.", 9_000)
    writer.prompt("Now add a test for it, with é and 数 in the name.")
    writer.edit("src/cart.py")
    writer.run("pytest -q", "FAILED test_total", failed=True)
    writer.subagent(Tokens(0, 9_000, 0, 3, 400))
    writer.reply("One test still fails.")
    writer.turn("Try the decimal module instead of floats.", 4_000)
    writer.rewind()
    writer.turn("Round half to even instead.", 2_000)
    writer.wait(4_000)
    writer.turn("Go on.", 1_000)
    writer.compact("The cart totals in src/cart.py were fixed.")
    writer.turn("Finish the test.", 1_000)
    return writer


def set_written(*writers):
    """Date the files and their folder by the writers' clocks."""
    for writer in writers:
        os.utime(writer.path, (writer.at, writer.at))
    latest = max(writer.at for writer in writers)
    os.utime(writers[0].path.parent, (latest, latest))


def spawn(*arguments, stdin="", python=()):
    """Runs `session-advisor` in a process of its own."""
    command = [sys.executable, *python, "-m", "advisor", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=60)


class Driver:
    """A monitor with no thread, on a clock that the test sets."""

    def __init__(self, chosen=None, now=START):
        self.now = now
        self.monitor = Monitor(Path.cwd(), chosen, load_setup, lambda: self.now, tick=0.1)
        self.monitor.open()

    def step(self, writer=None):
        """The state once all is read, at the writer's time if one is given."""
        self.now = writer.at if writer else self.now
        while self.monitor.step():
            pass
        return self.monitor.state
