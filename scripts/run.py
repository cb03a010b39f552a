"""Sets up and runs session-advisor from this clone: python3 -m scripts.run [ARGUMENTS]"""

import signal
import subprocess
import sys

from scripts import environment

if __name__ == "__main__":
    environment.prepare(for_development=False)
    signal.signal(signal.SIGINT, lambda *_: None)  # The child process handles Ctrl+C itself.
    sys.exit(subprocess.run([environment.program("session-advisor"), *sys.argv[1:]]).returncode)
