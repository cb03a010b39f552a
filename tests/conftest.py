import io
import json
import os
import sys
import time
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from advisor import cli
from advisor.claude import settings as client_settings
from advisor.claude.sessions import project_transcripts
from advisor.demo.writer import Writer
from advisor.live import desktop
from tests.support import START, grow, register

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own Claude Code set-up, credentials, config or state."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC", "CLAUDE", "XDG_", "SESSION_ADVISOR_", "SSH_", "TMUX")):
            monkeypatch.delenv(name)
    for name in (*client_settings.VARIABLES, "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder / ".claude"))
    monkeypatch.setenv("SESSION_ADVISOR_CONFIG", str(folder / "config.toml"))
    monkeypatch.setenv("SESSION_ADVISOR_STATE", str(folder / "state"))
    monkeypatch.setattr(client_settings, "MANAGED_FILE", folder / "managed-settings.json")
    return folder


@pytest.fixture
def programs(monkeypatch):
    """What would have been run on the desktop."""
    runs = []
    monkeypatch.setattr(desktop, "_run", lambda command, *_, **__: runs.append(command) or True)
    return runs


@pytest.fixture
def root(home):
    return home / ".claude"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The folder that sessions start in, and the current one."""
    folder = (tmp_path / "shop").resolve()
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def new_session(root, project):
    """Starts an invented transcript where Claude Code would put it. Takes the Writer's options."""

    def start(name="first-session", at=START, cwd=str(project), **options):
        return Writer(
            root / "projects" / project_transcripts.project_name(cwd) / f"{name}.jsonl", at, cwd=cwd, **options
        )

    return start


@pytest.fixture
def writer(new_session):
    return new_session()


@pytest.fixture
def live(new_session):
    """Starts a running session on the real clock, which orders go by."""

    def start(name="cart", idle=0, tokens=120_000, slot=1):
        """The writer's clock ends in the past, `idle` seconds before a moment at which the cache is warm."""
        writer = grow(new_session(name, at=time.time() - 900 - idle), tokens)
        register(writer, slot)
        return writer

    return start


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `session-advisor` in this process."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["session-advisor", *map(str, arguments)])
        data = stdin if isinstance(stdin, bytes) else stdin.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        try:
            status = cli.main()
        except SystemExit as exit:
            status = exit.code
        return Ran(status, *capsys.readouterr())

    return run
