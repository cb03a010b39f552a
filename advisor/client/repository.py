"""A folder's git repository, read from its files: starting git would cost a hook more than all its other work."""

import contextlib
import os
from pathlib import Path


def main_checkout(folder: Path) -> Path | None:
    """The repository's top folder. From a linked worktree, that of the checkout it belongs to."""
    top = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    if top and os.path.isfile(top / ".git"):
        with contextlib.suppress(OSError, ValueError):  # a submodule has no commondir, and is its own top
            shared = _pointed_to(_pointed_to(top / ".git") / "commondir")
            if shared.name == ".git":
                return shared.parent
    return top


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
