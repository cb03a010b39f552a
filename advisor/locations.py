"""Where Claude Code's files and ours live. Nothing here creates a folder."""

import os
import sys
from pathlib import Path

import platformdirs

APP = "session-advisor"


def claude_root() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().absolute()


def config_file() -> Path:
    chosen = os.environ.get("SESSION_ADVISOR_CONFIG")
    if chosen:
        return Path(chosen).absolute()
    return _true_place(platformdirs.user_config_path(APP, appauthor=False) / "config.toml")


def state_folder() -> Path:
    chosen = os.environ.get("SESSION_ADVISOR_STATE")
    if chosen:
        return Path(chosen).absolute()
    return _true_place(platformdirs.user_state_path(APP, appauthor=False))


def _true_place(path: Path) -> Path:
    """The Microsoft Store's Python keeps its AppData files elsewhere. The plugin and the user need the real path."""
    if sys.platform == "win32":
        return Path(os.path.realpath(path))
    return path


def program(name: str) -> str | None:
    """Finds a program on PATH, but not in the current folder, where Windows looks first and anything may lie."""
    import shutil  # shutil is imported late, because hooks do not need it and must start quickly.

    found = shutil.which(name)
    if found and os.path.isabs(found):
        return found
    return None
