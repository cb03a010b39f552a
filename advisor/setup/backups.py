"""Our private copies of the user's settings. They can hold tokens, so they stay out of repositories."""

import hashlib
import os
import time
from pathlib import Path

from advisor.store import files, records


def save(settings_file: Path) -> Path:
    backup = _folder(settings_file) / f"{settings_file.name}.{time.time_ns()}.bak"
    files.write(backup, settings_file.read_bytes())
    return backup


def newest_first(settings_file: Path) -> list[Path]:
    return sorted(_folder(settings_file).glob("*.bak"), reverse=True)


def status_line_file(settings_file: Path) -> Path:
    """Holds the user's own status line command, for a settings file that is shared and so must not contain it."""
    return _folder(settings_file) / "status-line.txt"


def tuning_file(settings_file: Path) -> Path:
    """Holds the keys that `tune` and `install` set, with the files' text before and after."""
    return _folder(settings_file) / "tuning.json"


def _folder(settings_file: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(settings_file.resolve())).hexdigest()
    return records.BACKUPS.folder() / digest[:12]
