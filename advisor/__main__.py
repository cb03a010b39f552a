"""Lets the program run as `python -m advisor`."""

import sys

from advisor.cli import start

if __name__ == "__main__":
    sys.exit(start())
