"""Turns the app's screen into a PNG. Needs Chromium and the Fira Code font."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

_SLACK = 200  # pixels; a headless window's viewport is shorter than the window


def develop(svgs: list[str], scale: int = 2) -> list[Image.Image]:
    """All in one page, since starting the browser is the slow part."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        raise SystemExit("Install Chromium and the Fira Code font first.")
    sizes = [_size(svg) for svg in svgs]
    # The font faces point at the web.
    boxes = [
        f'<div style="width:{width}px;height:{height}px;overflow:hidden">{re.sub(r"@font-face {[^}]*}", "", svg)}</div>'
        for svg, (width, height) in zip(svgs, sizes, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder, "page.html"), Path(folder, "shot.png")
        body = '<meta charset="utf-8"><body style="margin:0;font-variant-ligatures:none">'
        page.write_text(body + "".join(boxes), encoding="utf-8")
        window = f"{max(width for width, _ in sizes)},{sum(height for _, height in sizes) + _SLACK}"
        flags = ["--headless", "--hide-scrollbars", "--disable-background-networking", "--disable-component-update"]
        flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        flags += [f"--force-device-scale-factor={scale}", "--default-background-color=00000000"]
        flags += [f"--user-data-dir={folder}", f"--window-size={window}", f"--screenshot={shot}"]
        subprocess.run([browser, *flags, page.as_uri()], check=True, capture_output=True)
        with Image.open(shot) as whole:
            tops = [sum(height for _, height in sizes[:index]) for index in range(len(sizes))]
            return [
                whole.crop((0, top * scale, width * scale, (top + height) * scale))
                for top, (width, height) in zip(tops, sizes, strict=True)
            ]


def _size(svg: str) -> tuple[int, int]:
    width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
    return round(float(width)), round(float(height))
