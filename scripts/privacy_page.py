"""Writes the table of stored files in docs/privacy.md from their declarations: python -m scripts.privacy_page"""

import re

from advisor.store import records
from scripts.environment import ROOT

PAGE = ROOT / "docs/privacy.md"
_HEAD = "| Path | Holds | Your text |\n| --- | --- | --- |\n"


def text() -> str:
    """The page, with its table up to date."""
    with_text = [kind for kind in records.KINDS if kind.user_text != "no"]
    rows = [f"| {_path(kind)} | {kind.purpose} | {kind.user_text} |\n" for kind in with_text]
    others = ", ".join(_path(kind) for kind in records.KINDS if kind.user_text == "no")
    rows.append(f"| {others} | Figures, paths, bills and your choices | no |\n")
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(_HEAD)
    after = re.sub(r"\A(\|.*\n)*", "", rest)
    return "".join([before, _HEAD, *rows, after])


def _path(kind: records.Kind) -> str:
    path = f"{kind.folder_name}/" if kind.folder_name else f"*{kind.suffix}"
    return f"`{path}`" if kind.expires else f"`{path}`†"


if __name__ == "__main__":
    PAGE.write_text(text(), encoding="utf-8", newline="\n")
