"""Copies of settings files from before we changed them. They can hold tokens, so they stay out of repositories."""

import glob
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
    return sorted(_folder(settings_file).glob("*.bak"), reverse=True) + left_beside(settings_file)


def left_beside(settings_file: Path) -> list[Path]:
    """Release 1.0.0 kept them there."""
    return sorted(settings_file.parent.glob(f"{glob.escape(settings_file.name)}.{locations.APP}-*.bak"), reverse=True)


def _folder(settings_file: Path) -> Path:
    return locations.state_folder() / "backups" / hashlib.sha256(os.fsencode(settings_file.resolve())).hexdigest()[:12]
