"""The one editor of the user's files. Changes are planned in memory, shown as a diff, and written all or not at all."""

import difflib
import errno
import json
import os
import re
import stat
from pathlib import Path

from advisor import locations, words
from advisor.claude import settings, started_window
from advisor.errors import AdvisorError, describe
from advisor.secrets import mask
from advisor.setup import backups
from advisor.setup.settings_entries import Values
from advisor.store import files

# One hook handler in indented JSON.
_HANDLER = re.compile(r'\{\n *"type": "command",\n(?: *"\w+": .*[^{\[\n]\n)+? *\}')


class Plan:
    """Each step of a plan sees the files as the earlier steps leave them. A text of None stands for no file."""

    def __init__(self) -> None:
        self._before: dict[Path, str | None] = {}
        self._after: dict[Path, str | None] = {}
        self._settings_files: set[Path] = set()
        self._notes: set[Path] = set()

    def text(self, path: Path) -> str | None:
        if path not in self._before:
            self._before[path] = self._after[path] = read_text(path)
        return self._after[path]

    def set_text(self, path: Path, text: str | None) -> None:
        self.text(path)
        self._after[path] = text

    def settings(self, path: Path) -> Values:
        """The values in one of Claude Code's settings files. Raises AdvisorError if the file is broken."""
        if path not in self._settings_files:
            settings.read_file(path)
            self._settings_files.add(path)
        return _decode(self.text(path))

    def set_settings(self, path: Path, values: Values) -> None:
        """A file that has these values already keeps its layout."""
        if values != self.settings(path):
            self.set_text(path, _encode(values))

    def set_note(self, path: Path, text: str | None) -> None:
        """Sets a file of ours that must agree with the user's files. It gets no backup, and is not in the diff."""
        self._notes.add(path)
        self.set_text(path, text)

    @property
    def changed(self) -> list[Path]:
        """The user's files that the plan changes."""
        return [path for path in self._paths_to_write() if path not in self._notes]

    @property
    def diff(self) -> str:
        """Secrets are masked."""
        lines: list[str] = []
        for path in self.changed:
            old = self._lines_to_show(path, self._before[path])
            new = self._lines_to_show(path, self._after[path])
            lines += difflib.unified_diff(old, new, str(path), str(path), n=2, lineterm="")
        return words.clean(mask("\n".join(lines)))

    def require_ready(self) -> None:
        """Raises AdvisorError if a file is read-only, or has changed since the plan read it."""
        for path in self._paths_to_write():
            if read_text(path) != self._before[path]:
                raise AdvisorError(f"{path} changed meanwhile, so nothing was written. Run the command again.")
            if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
                raise AdvisorError(f"{path.resolve()} is read-only, so nothing was written")

    def apply(self) -> list[Path]:
        """Writes every file or none, because half of a set-up can be worse than none of it. Returns the backups."""
        self.require_ready()
        try:
            saved = [backups.save(path) for path in self.changed if path.exists()]
        except OSError as error:
            raise AdvisorError(f"Cannot keep a backup, so nothing was written: {describe(error)}") from error

        if self._settings_files.intersection(self.changed):
            # A running client keeps the window that it started with, which only the old file shows.
            started_window.remember_all(locations.claude_root())

        # The notes go first, so that not even a kill leaves a change of which there is no record.
        for path in sorted(self._paths_to_write(), key=lambda path: path not in self._notes):
            try:
                _write(path, self._after[path])
            except OSError as error:
                self._put_back()
                raise AdvisorError(f"Cannot write {path}, so nothing was changed: {error.strerror}") from error
            except KeyboardInterrupt:
                self._put_back()
                raise
        return saved

    def _paths_to_write(self) -> list[Path]:
        return [path for path, text in self._after.items() if text != self._before[path]]

    def _put_back(self) -> None:
        for path in [*self.changed, *self._notes]:
            before = self._before[path]
            try:
                if read_text(path) != before:
                    _write(path.resolve(), before)
            except OSError as error:
                remedy = "`session-advisor uninstall` takes it back."
                raise AdvisorError(f"Only a part of the change was made ({describe(error)}). {remedy}") from error

    def _lines_to_show(self, path: Path, text: str | None) -> list[str]:
        """Settings are shown in one layout, with each hook handler on one line, to keep the diff short."""
        if path not in self._settings_files:
            return (text or "").splitlines()
        folded = _HANDLER.sub(lambda handler: re.sub(r"\n *", " ", handler[0]), _encode(_decode(text)))
        return folded.rstrip().split("\n")


def read_text(path: Path) -> str | None:
    """The file's exact text, with its own line endings and any byte order mark."""
    try:
        return path.read_bytes().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeError as error:
        raise AdvisorError(f"{path} is not saved as UTF-8") from error


def _decode(text: str | None) -> Values:
    values: Values = json.loads((text or "").removeprefix("\ufeff").strip() or "{}")
    return values


def _encode(values: Values) -> str:
    text = json.dumps(values, indent=2, ensure_ascii=False) + "\n"
    return text.encode("utf-8", "backslashreplace").decode()  # Half of a surrogate pair becomes a JSON escape again.


def _write(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
    elif path.exists():
        _rewrite(path.resolve(), text.encode())
    else:
        files.write(path.resolve(), text.encode())


def _rewrite(path: Path, data: bytes) -> None:
    """Gives a file new content, and keeps its owner, mode and links."""
    status = path.stat()
    if status.st_nlink == 1:
        try:
            files.write(path, data, like=status)
            return
        except OSError as error:
            # A file that another user owns, or that is mounted into a container, can only be rewritten in place.
            if not isinstance(error, PermissionError) and error.errno not in (errno.EBUSY, errno.EINVAL):
                raise
    with path.open("r+b") as file:
        # Padding the file with spaces first reserves the room, so a full disk leaves the old content valid.
        file.seek(0, os.SEEK_END)
        file.write(b" " * (len(data) - status.st_size))
        file.flush()
        os.fsync(file.fileno())
        file.seek(0)
        file.write(data)
        file.truncate()
