"""How much the plugin adds to a step of the real client: python -m tests.real_client.gate_benchmark CLIENT"""

import os
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

from tests.real_client.terminal import BARE, Client, Machine

STEPS = 150
ROUNDS = 3
ALL_ON = """
trim.automatic = "always"
away.automatic = true
brake = { loops = true, limits = true, turn_usd = 100 }
"""


def step_seconds(binary, with_plugin):
    """The time from each request of one long turn to the next."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home, project, scratch = (Path(folder, name) for name in ("home", "project", "scratch"))
        for each in (home, project, scratch):
            each.mkdir()
        for number in range(STEPS):
            (project / f"f{number}.txt").write_text(f"File {number}")
        (home / "config.toml").write_text(ALL_ON)
        ours = {"SESSION_ADVISOR_CONFIG": str(home / "config.toml"), "SESSION_ADVISOR_STATE": str(home / "state")}
        os.environ.update(ours)
        if with_plugin:
            install = [sys.executable, "-m", "advisor", "install", "--yes", "--plugin"]
            subprocess.run(install, env=BARE | ours | {"HOME": str(home)}, cwd=project, check=True, capture_output=True)

        machine = Machine(binary, home, project, scratch)
        try:
            client = Client(machine, "timed")
            client.start()
            client.talk("Hello")
            if with_plugin:
                client.wait_for_the_plugin()
            client.say(f'loop {STEPS} Read {{"file_path": "f#.txt"}}')
            client.until(lambda: f"Reply {STEPS + 2} is here" in client.screen, seconds=300)
            return [later.at - earlier.at for earlier, later in pairwise(client.requests[1:])]
        finally:
            machine.stop()


if __name__ == "__main__":
    seconds = {False: [], True: []}
    for _ in range(ROUNDS):
        for with_plugin, steps in seconds.items():
            steps += step_seconds(Path(sys.argv[1]).absolute(), with_plugin)
    without, with_it = (1_000 * statistics.median(steps) for steps in seconds.values())
    print(f"Median step: {without:.1f} ms without the plugin, {with_it:.1f} ms with it: {with_it - without:+.1f} ms")
