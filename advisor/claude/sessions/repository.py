"""Finds a folder's git repository and worktrees by reading git's files, because starting git is too slow for a hook."""

import contextlib
import os
from pathlib import Path


def main_checkout(folder: Path) -> Path | None:
    """The top folder of the repository. For a linked worktree, this is the top folder of the main checkout."""
    top = _nearest_checkout(folder)
    if top and os.path.isfile(top / ".git"):
        with contextlib.suppress(OSError, ValueError):  # A submodule has no commondir file, and is its own checkout.
            git_folder = _pointed_to(top / ".git")
            shared = _pointed_to(git_folder / "commondir")
            if shared.name == ".git":
                return shared.parent
    return top


def _nearest_checkout(folder: Path) -> Path | None:
    for each in (folder, *folder.parents):
        if os.path.exists(each / ".git"):
            return each
    return None


def worktrees(folder: Path) -> list[Path]:
    """Every checkout of the repository, the main one too."""
    top = main_checkout(folder)
    if top is None:
        return []
    found = [top]
    for pointer in sorted(top.glob(".git/worktrees/*/gitdir")):
        with contextlib.suppress(OSError, ValueError):
            found.append(_pointed_to(pointer).parent)
    return found


def _pointed_to(file: Path) -> Path:
    target = file.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    return Path(os.path.normpath(file.parent / target))
