"""Adds the finder in this folder to an editable install. Hatchling runs this file, as pyproject.toml asks."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_FINDER_FILES = ("session_advisor_finder.py", "session_advisor_finder.pth")


class AddFinder(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        # These files take the place of the wheel's copies of rules/ and widgets/, which would go stale.
        folder = Path(self.root, "scripts", "editable")
        build_data["force_include_editable"] = {str(folder / name): name for name in _FINDER_FILES}
