import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.real_client.terminal import Client, Machine


@pytest.fixture
def machine(home, project):
    """The client is never looked for on PATH."""
    binary = Path(os.environ.get("REAL_CLIENT", ""))
    if not (binary.is_file() and all(map(shutil.which, ("tmux", "unshare", "nsenter")))):
        pytest.skip("needs REAL_CLIENT, tmux, unshare and nsenter; see docs/architecture.md")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:  # a socket's path must be short
        running = Machine(binary.absolute(), home, project, Path(scratch))
        yield running
        running.stop()


@pytest.fixture
def client(machine):
    """Not started yet, so that a test can install first."""
    return Client(machine, "first")


@pytest.fixture
def status(command):
    return lambda: command("status", "--json").json


@pytest.fixture
def plugged(client, command):
    """A connected session of three turns."""
    command("install", "--yes", "--plugin")
    client.start()
    client.talk("Rename the orders table.")
    client.grow(2)
    client.wait_for_the_plugin()
    return client


def pytest_collection_modifyitems(items):
    """Tests that wait for a cache to expire say so in their docstring. They start early, and one to a worker."""
    ours = [item for item in items if Path(__file__).parent in item.path.parents]
    waiting = [item for item in ours if "This takes" in (item.function.__doc__ or "")]
    quick = [item for item in ours if item not in waiting]
    mixed = []
    for item in waiting:
        mixed += [item, *quick[:2]]
        quick = quick[2:]
    items[:] = [*(item for item in items if item not in ours), *mixed, *quick]
