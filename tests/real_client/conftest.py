"""The real Claude Code in tmux, with a scratch home, in a network namespace that holds only the mock."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.support import write_json

KEY, PORT = "sk-ant-dummy-key-for-the-mock-000000000000", 8_100


class Client:
    def __init__(self, binary, home, project, scratch):
        self._binary, self._home, self._project, self._scratch = binary, home, project, scratch
        self._log = scratch / "requests.jsonl"
        self._log.touch()

    def start(self):
        accepted = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self._project): {"hasTrustDialogAccepted": True}},
        }
        write_json(self._home / ".claude/.claude.json", accepted)
        variables = {name: os.environ[name] for name in os.environ if name.startswith("SESSION_ADVISOR_")} | {
            "HOME": self._home,
            "CLAUDE_CONFIG_DIR": self._home / ".claude",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), self._scratch),
        }
        mock = [sys.executable, Path(__file__).with_name("mock_api.py"), PORT, self._log]
        inside = ["env", *(f"{name}={value}" for name, value in variables.items()), *mock, self._binary]
        script = f"ip link set lo up && exec {shlex.join(map(str, inside))}"
        isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", script]
        self._tmux("new-session", "-d", "-x", "160", "-y", "50", "-c", str(self._project), *isolated)
        self.see("❯")

    def stop(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self._tmux("kill-session")

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    @property
    def requests(self):
        """As text. Those without tools are the client's own errands, such as a title."""
        return [line for line in self._log.read_text(encoding="utf-8").splitlines() if json.loads(line).get("tools")]

    def say(self, text):
        self._tmux("send-keys", "-l", text)
        self.press("Enter")

    def press(self, *keys):
        for key in keys:
            time.sleep(0.7)  # keys that come faster are taken for a paste
            self._tmux("send-keys", key)

    def talk(self, *prompts):
        for prompt in prompts:
            self.say(prompt)
            self.until(
                lambda prompt=prompt: re.search(rf"{re.escape(prompt)}.*Reply \d+ is here", self.screen, re.DOTALL)
            )
        time.sleep(1)  # the client writes its rows a little after it draws them

    def see(self, text):
        self.until(lambda: text in self.screen)

    def until(self, holds):
        deadline = time.monotonic() + 30
        while not holds():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.screen}"
            time.sleep(0.2)

    def let_the_cache_expire(self):
        """Dates the transcript back, which spares a wait of five minutes."""

        def earlier(found):
            return (datetime.fromisoformat(found[0]) - timedelta(minutes=10)).isoformat(timespec="milliseconds")

        for path in self._home.glob(".claude/projects/*/*.jsonl"):
            path.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+(?=Z)", earlier, path.read_text("utf-8")), "utf-8")

    def _tmux(self, *arguments):
        bare = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8", "HOME": str(self._home)}
        command = ["tmux", "-S", str(self._scratch / "tmux"), *arguments]
        return subprocess.run(command, env=bare, check=True, capture_output=True, encoding="utf-8").stdout


@pytest.fixture
def client(home, project):
    """Not started yet, so that a test can install first. It is never looked for on PATH."""
    binary = Path(os.environ.get("REAL_CLIENT", ""))
    if not (binary.is_file() and shutil.which("tmux") and shutil.which("unshare")):
        pytest.skip("needs REAL_CLIENT, tmux and unshare; see docs/architecture.md")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # a socket's path must be short
        running = Client(binary.absolute(), home, project, Path(scratch))
        yield running
        running.stop()
