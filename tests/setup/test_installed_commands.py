"""The lines that `install` writes, in the shells that run them. The PowerShell tests need `pwsh` on PATH."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from advisor.hooks import shell
from advisor.setup import command_line
from tests.support import write_json

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for the program is a sh script")

SHELLS = {"sh": ["-c"], "bash": ["-c"], "pwsh": ["-NoProfile", "-NonInteractive", "-Command"]}
THEIRS = {
    "sh": """printf '%s' "it's $(cat)" # a comment""",
    "pwsh": """[Console]::Write("it's " + [Console]::In.ReadToEnd()) # a comment""",
}


class Installation:
    def __init__(self, name, program, settings):
        self.name, self.program, self.settings = name, program, settings
        self.theirs = THEIRS.get(name, THEIRS["sh"])

    def run(self, line, given="{}"):
        quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        start = [shutil.which(self.name), *SHELLS[self.name], line]
        done = subprocess.run(start, input=given, env=os.environ | quiet, capture_output=True, text=True, timeout=120)
        return done.returncode, done.stdout, done.stderr

    @property
    def hook(self):
        return json.loads(self.settings.read_text())["hooks"]["PreCompact"][0]["hooks"][0]["command"]

    @property
    def status_line(self):
        return json.loads(self.settings.read_text())["statusLine"]["command"]


@pytest.fixture(params=SHELLS)
def installed(request, root, home, project, command, monkeypatch):
    name, powershell = request.param, request.param == "pwsh"
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    program = home / "Pat O'Neil $x" / "session-advisor"
    program.parent.mkdir()
    code = f"from advisor import cli; from advisor.hooks import shell; shell.is_powershell = lambda: {powershell}"
    program.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", f"{code}; exit(cli.start())"])} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(command_line, "program", lambda: [str(program)])
    monkeypatch.setattr(shell, "is_powershell", lambda: powershell)
    made = Installation(name, program, root / "settings.json")
    write_json(made.settings, {"statusLine": {"type": "command", "command": made.theirs}})
    command("install", "--yes", "--statusline")
    return made


def test_a_path_with_spaces_and_quotes_works(installed, command, home):
    assert installed.run(installed.status_line, '{"session_id": "s"}')[:2] == (0, """it's {"session_id": "s"}""")
    assert (home / "state/bridge/s.json").exists()
    assert "On, in user" in command("doctor").out and "Already" in command("install", "--yes").out
    installed.program.write_text('#!/bin/sh\necho "$@"; cat\n')
    assert installed.run(installed.hook) == (0, "hook\n{}", "")


def test_once_the_program_is_gone_hooks_are_silent_and_the_users_line_prints(installed):
    installed.program.unlink()
    assert installed.run(installed.hook) == (0, "", "")
    assert installed.run(installed.status_line) == (0, "it's {}", "")


def test_uninstall_needs_no_backup_to_read_the_line(installed, command, home):
    shutil.rmtree(home / "state")
    command("uninstall", "--yes")
    assert json.loads(installed.settings.read_text()) == {
        "statusLine": {"type": "command", "command": installed.theirs}
    }


@pytest.mark.parametrize("installed", ["sh", "bash"], indirect=True)
def test_a_lost_python_is_as_quiet(installed):
    installed.program.write_text("#!/gone/python\n")
    assert installed.run(installed.hook) == (0, "", "")
    assert installed.run(installed.status_line) == (0, "it's {}", "")


@pytest.mark.parametrize("installed", ["sh"], indirect=True)
def test_a_line_that_fails_is_not_run_twice(installed, command):
    write_json(installed.settings, {"statusLine": {"type": "command", "command": "echo once; exit 1"}})
    command("install", "--yes", "--statusline")
    assert installed.run(installed.status_line)[:2] == (1, "once\n")


@pytest.mark.parametrize(("scope", "name"), [("local", "settings.local.json"), ("project", "settings.json")])
def test_an_inherited_line_outlives_the_program_too(installed, command, project, scope, name):
    command("install", "--yes", "--statusline", "--scope", scope)
    installed.settings = project / ".claude" / name
    assert installed.run(installed.status_line)[1] == "it's {}"
    installed.program.unlink()
    assert installed.run(installed.status_line) == (0, "it's {}", "")


@pytest.mark.parametrize("installed", ["sh"], indirect=True)
def test_lines_for_a_shell_that_is_gone_are_found_and_mended(installed, command, monkeypatch):
    monkeypatch.setattr(shell, "is_powershell", lambda: True)
    assert "written for Git Bash" in command("doctor").out
    command("install", "--yes")
    assert command("doctor").status == 0 and '"shell": "powershell"' in installed.settings.read_text()


def test_git_bash_is_found_beside_git_and_is_never_the_bash_on_path(home, monkeypatch):
    for name in ("Git/cmd/git", "System32/bash"):
        write_json(home / name, "").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/System32:{home}/Git/cmd")
    assert shell.git_bash() is None
    bash = write_json(home / "Git/bin/bash.exe", "")
    assert shell.git_bash() == str(bash)
