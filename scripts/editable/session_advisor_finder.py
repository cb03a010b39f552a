"""Lets an editable install import advisor.rules and advisor.widgets from the checkout's top-level folders.

The links advisor/rules and advisor/widgets do the same job, but a Windows checkout has no links.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class TopLevelFolders:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in ("advisor.rules", "advisor.widgets") or not path:
            return None
        checkout = os.path.dirname(path[0])
        return PathFinder.find_spec(name, [checkout])


sys.meta_path.append(TopLevelFolders)
