"""The user's Claude folders: the one in use, and those that `claude_folders` in the config adds."""

import os
from pathlib import Path

from advisor import words
from advisor.config import Setup


def setups(setup: Setup) -> list[Setup]:
    """A set-up for each folder, with the prices that its own settings give. The folder in use comes first."""
    found = {os.path.realpath(setup.root): setup}
    for root in _listed(setup):
        if os.path.isdir(root / "projects") and os.path.realpath(root) not in found:
            found[os.path.realpath(root)] = setup.for_transcript(root / "projects" / "any" / "any.jsonl")
    return list(found.values())


def problems(setup: Setup) -> list[str]:
    missing = [root for root in _listed(setup) if not os.path.isdir(root / "projects")]
    return [words.one_line(f"Left out: {root}, from claude_folders, has no projects folder.", 400) for root in missing]


def _listed(setup: Setup) -> list[Path]:
    """A relative path starts at the home folder, because the config holds for every working folder."""
    paths = [Path(os.path.expanduser(words.clean(each))) for each in setup.config.claude_folders]
    return [Path.home() / path for path in paths]
