"""Installs the wheel in a scratch folder, and times programs there."""

import os
import shutil
import subprocess
import sys
import time
import venv
from pathlib import Path

from msgspec import Struct

from scripts.environment import ROOT


class Ran(Struct):
    seconds: float
    megabytes: float
    output: str


class Bench:
    def __init__(self, folder: Path, cpu_time: bool = False) -> None:
        self.folder = folder
        self._cpu_time = cpu_time
        self.python = str(folder / "venv/bin/python")
        self.advisor = str(folder / "venv/bin/session-advisor")

    def install(self) -> None:
        wheels = self.folder / "wheels"
        subprocess.run([sys.executable, "-m", "build", "--outdir", wheels, ROOT], check=True, capture_output=True)
        venv.create(self.folder / "venv", with_pip=True, symlinks=True)
        pinned = ["--constraint", str(ROOT / "constraints.txt"), *map(str, wheels.glob("*.whl"))]
        # Without -I, a checkout on PYTHONPATH would make pip think that the program is already installed.
        subprocess.run([self.python, "-I", "-m", "pip", "install", *pinned], check=True, capture_output=True)

    def install_peer(self, binary: Path) -> str:
        """Copies ccusage's binary and makes the copy executable, because npm unpacks it without that bit."""
        copy = Path(shutil.copy(binary, self.folder))
        copy.chmod(0o755)
        return str(copy)

    def fresh_environment(self, root: Path) -> dict[str, str]:
        """Empties the scratch home, so that neither program has seen any transcript before."""
        home = self.folder / "home"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        return self.environment(root)

    def environment(self, root: Path) -> dict[str, str]:
        home = self.folder / "home"
        scratch = {"HOME": str(home), "TMPDIR": str(home), "CLAUDE_CONFIG_DIR": str(root)}
        return scratch | {"PATH": os.defpath, "TERM": "xterm-256color", "LANG": "C.UTF-8"}

    def run(self, command: list[str], root: Path, stdin: str = "", again: bool = False, proof: str = "") -> Ran:
        """Runs and times a command. With `again`, the command finds what the previous run stored.

        The command must print `proof`, because a hook that fails is silent and would look fast.
        """
        if sys.platform == "win32":
            raise SystemExit("The benchmark needs Linux or macOS.")
        if again:
            environment = self.environment(root)
        else:
            environment = self.fresh_environment(root)
        began = time.perf_counter()
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, env=environment, cwd=self.folder, text=True
        ) as process:
            assert process.stdin and process.stdout
            process.stdin.write(stdin)
            process.stdin.close()
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if self._cpu_time:
            seconds = usage.ru_utime + usage.ru_stime
        if proof not in output or (status and not proof):
            raise SystemExit(f"{' '.join(command)} did not do its job. It printed: {output[:300]}")
        peak_bytes = usage.ru_maxrss
        if sys.platform != "darwin":
            peak_bytes *= 1024  # Linux reports kilobytes, and macOS reports bytes.
        return Ran(seconds, peak_bytes / 1e6, output)
