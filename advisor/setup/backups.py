"""Our private copies of the user's settings. They can hold tokens, so they stay out of repositories."""

import hashlib
import os
import time
from pathlib import Path

from advisor import locations, storage


def save(settings_file: Path) -> Path:
    backup = _folder(settings_file) / f"{settings_file.name}.{time.time_ns()}.bak"
    storage.write(backup, settings_file.read_bytes())
    return backup


def newest_first(settings_file: Path) -> list[Path]:
    return sorted(_folder(settings_file).glob("*.bak"), reverse=True)


def status_line_file(settings_file: Path) -> Path:
    """Holds the user's own status line command, for a settings file that is shared and so must not contain it."""
    return _folder(settings_file).absolute() / "status-line.txt"


def tuning_file(settings_file: Path) -> Path:
    """Holds what `tune` changed, with the files' text before and after, for `tune --undo`."""
    return _folder(settings_file) / "tuning.json"


def _folder(settings_file: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(settings_file.resolve())).hexdigest()
    return locations.state_folder() / "backups" / digest[:12]
