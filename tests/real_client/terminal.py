"""The real Claude Code in tmux, with a scratch home, in a network namespace that holds only the mock."""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from advisor.claude import plugin_heartbeat
from advisor.setup import plugin_files
from advisor.usage import Tokens, Usage
from tests.support import load_setup, write_json

KEY, PORT = "sk-ant-dummy-key-for-the-mock-000000000000", 8_100
ON_A_PLAN = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "sk-ant-oat01-dummy-token-for-the-mock"}
BARE = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8"}


class Request(NamedTuple):
    """A line of the mock's ledger."""

    at: float
    kind: str
    words: str
    usage: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def tokens(self):
        """As our JSON names them."""
        return {
            "read": self.usage["cache_read_input_tokens"],
            "write_5m": self.usage["cache_creation"]["ephemeral_5m_input_tokens"],
            "write_1h": self.usage["cache_creation"]["ephemeral_1h_input_tokens"],
            "input": self.usage["input_tokens"],
            "output": self.usage["output_tokens"],
        }

    @property
    def usd(self):
        return load_setup().price_table.cost(Usage(self.body["model"], Tokens(**self.tokens)))

    @property
    def context(self):
        return sum(self.tokens.values()) - self.tokens["output"]


class Machine:
    """One home, one project and one mock API, which any number of clients share."""

    def __init__(self, binary, home, project, scratch):
        self.binary, self.home, self.project, self.scratch = binary, home, project, scratch
        self._ledger = scratch / "ledger.jsonl"
        self._ledger.touch()
        accepted = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(project): {"hasTrustDialogAccepted": True}},
        }
        write_json(home / ".claude/.claude.json", accepted)
        mock = shlex.join([sys.executable, "-m", "tests.real_client.mock_api", str(PORT), str(self._ledger)])
        isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", f"ip link set lo up && exec {mock}"]
        self.api = subprocess.Popen(isolated, env=BARE, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)
        assert self.api.stdout.readline(), "The mock did not start."

    @property
    def requests(self):
        """Without the client's own errands."""
        whole_lines = self._ledger.read_text(encoding="utf-8").split("\n")[:-1]
        return [request for line in whole_lines if (request := Request(**json.loads(line))).kind != "errand"]

    @property
    def refusals(self):
        """The status of each request that the mock refused."""
        log = self.scratch / "refused.log"
        return [int(status) for status in log.read_text().split()] if log.exists() else []

    def switch_on(self, name):
        """One of the files that change the mock's answers."""
        (self.scratch / name).touch()

    def subscribe(self, plan):
        """A client acts on the plan's limits only if it is started with `**ON_A_PLAN`."""
        write_json(self.scratch / "plan.json", plan)

    def refuse(self, status, times, **more):
        write_json(self.scratch / "fault.json", {"status": status, "times": times, **more})

    def client_command(self, arguments, extra_variables):
        variables = {name: os.environ[name] for name in os.environ if name.startswith("SESSION_ADVISOR_")} | {
            "HOME": self.home,
            "CLAUDE_CONFIG_DIR": self.home / ".claude",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{PORT}",
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), self.scratch),
            **extra_variables,
        }
        beside_the_mock = ["nsenter", f"--target={self.api.pid}", "--user", "--net", "--preserve-credentials"]
        environment = ["env", *(f"{name}={value}" for name, value in variables.items())]
        return [*beside_the_mock, *environment, str(self.binary), "--permission-mode", "default", *arguments]

    def tmux(self, *arguments):
        command = ["tmux", "-S", str(self.scratch / "tmux"), *arguments]
        variables = BARE | {"HOME": str(self.home)}
        return subprocess.run(command, env=variables, check=True, capture_output=True, encoding="utf-8").stdout

    def stop(self):
        with contextlib.suppress(subprocess.CalledProcessError):
            self.tmux("kill-server")
        self.api.terminate()
        self.api.communicate()


def _is_running(pid):
    """A tmux server that still has another client may be slow to collect one that has ended."""
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Client:
    def __init__(self, machine, name):
        self._machine, self._name = machine, name

    def start(self, *arguments, **extra):
        machine = self._machine
        window = ["-s", self._name, "-x", "160", "-y", "50", "-c", str(machine.project)]
        machine.tmux("new-session", "-d", *window, *machine.client_command(arguments, extra))
        self.see("❯")

    @property
    def screen(self):
        return self._machine.tmux("capture-pane", "-p", "-t", self._name)

    @property
    def requests(self):
        return self._machine.requests

    @property
    def pid(self):
        return int(self._machine.tmux("display-message", "-p", "-t", self._name, "#{pane_pid}"))

    @property
    def session_id(self):
        return self._entry["sessionId"]

    @property
    def _entry(self):
        return json.loads((self._machine.home / f".claude/sessions/{self.pid}.json").read_bytes())

    @property
    def transcript(self):
        """The client writes it a moment after its first request."""
        pattern = f".claude/projects/*/{self.session_id}.jsonl"
        self.until(lambda: any(self._machine.home.glob(pattern)))
        return next(self._machine.home.glob(pattern))

    def type(self, text):
        self._machine.tmux("send-keys", "-t", self._name, "-l", text)

    def say(self, text):
        self.type(text)
        self.press("Enter")

    def paste(self, text):
        self._machine.tmux("set-buffer", text)
        self._machine.tmux("paste-buffer", "-p", "-t", self._name)

    def exit(self):
        pid = self.pid
        self.say("/exit")
        self._wait_until_gone(pid)

    def kill(self):
        pid = self.pid
        os.kill(pid, signal.SIGKILL)
        self._wait_until_gone(pid)

    def _wait_until_gone(self, pid):
        deadline = time.monotonic() + 30
        while _is_running(pid):
            assert time.monotonic() < deadline, f"The client did not exit.\n{self.screen}"
            time.sleep(0.2)
        self._name += "-again"

    def press(self, *keys):
        for key in keys:
            time.sleep(0.7)  # keys that come faster are taken for a paste
            self._machine.tmux("send-keys", "-t", self._name, key)

    def talk(self, *prompts):
        for prompt in prompts:
            sent = len(self.requests)
            self.say(prompt)
            self.until(lambda sent=sent: len(self.requests) > sent and self._entry["status"] in ("idle", "shell"))
        time.sleep(1)  # the client writes its rows a little after it draws them

    def grow(self, files):
        """Has Claude read some files, a turn and about 20,000 tokens for each."""
        for _ in range(files):
            path = self._machine.project / f"part{len(list(self._machine.project.glob('part*')))}.txt"
            path.write_text("".join(f"{path.stem}, row {n}: {'filler ' * 12}\n" for n in range(750)), "utf-8")
            self.talk(calling("Read", file_path=path.name))

    def launch_the_program_through(self, script, first=":"):
        """Has the plugin start a shell script, which runs the command `first` with the request in $request."""
        root = self._machine.home / ".claude"
        installation = plugin_files.installed(root)
        program = shlex.join(installation.program)
        script.write_text(f'#!/bin/sh\nrequest=$(cat)\n{first}\nprintf %s "$request" | {program} "$@"\n')
        script.chmod(0o700)
        record = msgspec.structs.replace(installation, program=[str(script)])
        (plugin_files.folder(root) / "installation.json").write_bytes(msgspec.json.encode(record))
        return script

    def see(self, text):
        """The text may be wrapped over several lines."""
        self.until(lambda: text in " ".join(self.screen.split()))

    @property
    def heartbeat(self):
        return plugin_heartbeat.load(self.session_id, time.time())

    def wait_for_the_plugin(self):
        self.until(lambda: self.heartbeat)
        time.sleep(1)  # it reports a turn a little after its end

    def until(self, holds, seconds=40):
        deadline = time.monotonic() + seconds
        while not holds():
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.screen}"
            time.sleep(0.2)

    def go_cold(self, model="sonnet"):
        """By a change of model, which the client, the mock and we all see."""
        self.say(f"/model {model}")
        self.press("Enter")  # it may ask whether to give up the cache
        self.see(f"Set model to {model.capitalize()}")
        time.sleep(3)  # for the plugin's report

    def let_the_cache_expire(self):
        """Dates the transcript back, which spares a wait of five minutes."""

        def earlier(found):
            return (datetime.fromisoformat(found[0]) - timedelta(minutes=10)).isoformat(timespec="milliseconds")

        for path in self._machine.home.glob(".claude/projects/*/*.jsonl"):
            path.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+(?=Z)", earlier, path.read_text("utf-8")), "utf-8")


def calling(tool, **arguments):
    """The prompt that makes the mock call a tool."""
    return f"call {tool} {json.dumps(arguments)}"
