"""The files that a run of turns changed or read, leaving out those that are gone. Lists are newest first."""

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

from advisor import words
from advisor.session.work import shell_changes
from advisor.session.work.shell_changes import Removal
from advisor.session.work.turn import Turn


def changed(turns: Sequence[Turn], home: str) -> list[str]:
    edits = {path: step for turn in turns for path, step in turn.edited.items()}
    return _still_there(edits, turns, home)


def only_read(turns: Sequence[Turn], home: str) -> list[str]:
    edited = {path for turn in turns for path in turn.edited}
    reads = {path: step for turn in turns for path, step in turn.read.items() if path not in edited}
    return _still_there(reads, turns, home)


def is_scratch(path: str, home: str) -> bool:
    """Whether the path is a temporary file. A project's own files never are, even if it lies in a temporary folder."""
    if not path or not shell_changes.is_temporary(path):
        return False
    return not _is_within(_normalised(path, home), _normalised(home, ""))


def _still_there(steps: dict[str, int], turns: Sequence[Turn], home: str) -> list[str]:
    """The current paths of the files that were not deleted. `steps` says when each path was last touched."""
    removals = [(step, _normalised_removal(removal, home)) for turn in turns for step, removal in turn.removals]
    removed_prefixes = tuple({removal.path.partition("*")[0] for _, removal in removals})
    found = []
    for path in sorted(steps, key=steps.__getitem__, reverse=True):
        normalised = _normalised(path, home)
        current: str | None = normalised
        if normalised.startswith(removed_prefixes):  # Most paths match no removal, and so skip the slower loop.
            for step, removal in removals:
                if current and step > steps[path]:
                    current = _after(removal, current)
        if current and not is_scratch(current, home):
            found.append(words.relative(path if current == normalised else current, home))
    return list(dict.fromkeys(found))


def _normalised_removal(removal: Removal, home: str) -> Removal:
    moved_to = removal.moved_to and _normalised(removal.moved_to, home)
    return Removal(_normalised(removal.path, home), moved_to, removal.into_folder)


def _after(removal: Removal, path: str) -> str | None:
    """Where the file is after a removal, or None if it was deleted."""
    is_glob = "*" in removal.path
    if is_glob:
        # In a shell, a star stays within one name, so only as many names are compared as the glob has.
        removed = "/".join(path.split("/")[: removal.path.count("/") + 1])
        if not fnmatchcase(removed, removal.path):
            return path
    elif _is_within(path, removal.path):
        removed = removal.path
    else:
        return path
    if not removal.moved_to:
        return None
    target = removal.moved_to
    looks_like_a_folder = "." in posixpath.basename(removed) and "." not in posixpath.basename(target)
    if removal.into_folder or is_glob or looks_like_a_folder:
        target = posixpath.join(target, posixpath.basename(removed))
    return target + path[len(removed) :]


def _is_within(path: str, folder: str) -> bool:
    return bool(folder) and path.startswith(folder) and path[len(folder) : len(folder) + 1] in ("", "/")


def _normalised(path: str, home: str) -> str:
    """One spelling for each file: absolute, with forward slashes and a lower-case drive."""
    if not path.startswith(("/", "~", "$")) and path[1:2] != ":":
        path = posixpath.normpath(posixpath.join(home, path).replace("\\", "/"))
    path = path.replace("\\", "/")
    if path[1:2] == ":":
        return path[0].lower() + path[1:]
    return path
