"""Shortcuts from an invented transcript to what the product makes of it."""

import json
import os

from advisor import config, locations
from advisor.advice import surroundings
from advisor.advice.view import look
from advisor.pricing.position import Hints
from advisor.session import reader

START = 1_798_200_000.0  # 2026-12-25T12:00:00Z


def view_of(writer, after=0, **hints):
    """The session `after` seconds past the writer's clock, under the config and settings on disk."""
    setup, now = config.load(), writer.at + after
    read = reader.read(writer.path, setup.prices)
    return look(read, now, setup, surroundings.gather(read.session, now, setup.prices), Hints(**hints))


def advice_of(writer, after=0, **hints):
    return view_of(writer, after, **hints).advice


def finding(writer, rule, after=0, **hints):
    advice = advice_of(writer, after, **hints)
    assert not advice.problems
    return next((each for each in advice.findings if each.rule == rule), None)


def grow(writer, tokens, step=20_000):
    """Ordinary turns, until the context is that large."""
    while writer.context < tokens - 1_000:
        writer.turn("Look at the next part of the module, please.", min(step, tokens - writer.context - 400))
    return writer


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
