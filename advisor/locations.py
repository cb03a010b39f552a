"""Where Claude Code's files and ours live. Nothing here creates a folder."""

import os
from pathlib import Path

import platformdirs

APP = "session-advisor"


def claude_root() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def config_file() -> Path:
    chosen = os.environ.get("SESSION_ADVISOR_CONFIG")
    return Path(chosen) if chosen else platformdirs.user_config_path(APP, appauthor=False) / "config.toml"


def state_folder() -> Path:
    chosen = os.environ.get("SESSION_ADVISOR_STATE")
    return Path(chosen) if chosen else platformdirs.user_state_path(APP, appauthor=False)


def state_file(kind: str, name: str) -> Path:
    """A file of ours for one session or project. `name` comes from outside, so it is never a path."""
    safe = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name[-120:])
    return state_folder() / kind / f"{safe}.json"


def program(name: str) -> str | None:
    """Windows looks in the current folder first, and that is someone's repository."""
    import shutil  # the hook has no use for it

    found = shutil.which(name)
    return found if found and os.path.isabs(found) else None
