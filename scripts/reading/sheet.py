"""One folder for a reader to judge, and how such folders are written."""

import json
from pathlib import Path
from typing import NamedTuple


class Sheet(NamedTuple):
    files: dict[str, str]  # The reader sees these texts, by file name.
    key: dict[str, str]  # The reader does not see these facts, such as who wrote each brief.


def write_sheets(sheets: list[Sheet], into: Path) -> None:
    """Writes a numbered folder for each sheet, and one file of keys beside `into`."""
    keys = {}
    for number, sheet in enumerate(sheets, 1):
        folder = into / f"{number:02}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in sheet.files.items():
            (folder / name).write_text(text, encoding="utf-8")
        keys[folder.name] = sheet.key
    into.with_name(f"{into.name}-key.json").write_text(json.dumps(keys, indent=1), encoding="utf-8")
    print(f"{len(keys)} folders are in {into}")
