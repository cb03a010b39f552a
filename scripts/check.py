"""Sets up, then runs ruff, mypy and the tests: python3 -m scripts.check [PYTEST ARGUMENTS]"""

import subprocess
import sys

from scripts import environment

if __name__ == "__main__":
    environment.prepare(for_development=True)
    steps = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["pytest", "-q", *sys.argv[1:]])
    python = environment.program("python")
    failed = [
        " ".join(step) for step in steps if subprocess.run([python, "-m", *step], cwd=environment.ROOT).returncode
    ]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
