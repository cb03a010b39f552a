"""Turns the app's screen into a PNG. Needs Chromium and the Fira Code font."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from PIL import Image

_SPARE_PIXELS = 200  # A headless browser's viewport is shorter than its window.


class Size(NamedTuple):
    width: int
    height: int


def render(svgs: list[str], scale: int = 2) -> list[Image.Image]:
    """Draws all the SVGs on one page and cuts them apart, because starting the browser is the slow part."""
    sizes = [_size(svg) for svg in svgs]
    window = Size(max(size.width for size in sizes), sum(size.height for size in sizes) + _SPARE_PIXELS)
    images = []
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.html")
        page.write_text(_html(svgs), encoding="utf-8")
        with Image.open(_screenshot(page, window, scale)) as whole:
            top = 0
            for size in sizes:
                bottom = top + size.height * scale
                images.append(whole.crop((0, top, size.width * scale, bottom)))
                top = bottom
    return images


def _html(svgs: list[str]) -> str:
    html = '<meta charset="utf-8"><body style="margin:0;font-variant-ligatures:none">'
    for svg in svgs:
        size = _size(svg)
        # The SVG would fetch its fonts from the web. Without those rules it uses the installed font.
        offline_svg = re.sub(r"@font-face {[^}]*}", "", svg)
        html += f'<div style="width:{size.width}px;height:{size.height}px;overflow:hidden">{offline_svg}</div>'
    return html


def _screenshot(page: Path, window: Size, scale: int) -> Path:
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        raise SystemExit("Install Chromium and the Fira Code font first.")
    picture = page.with_name("shot.png")
    flags = [
        "--headless",
        "--hide-scrollbars",
        "--disable-background-networking",
        "--disable-component-update",
        "--default-background-color=00000000",
        f"--force-device-scale-factor={scale}",
        f"--user-data-dir={page.parent}",
        f"--window-size={window.width},{window.height}",
        f"--screenshot={picture}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root without this flag.
    subprocess.run([browser, *flags, page.as_uri()], check=True, capture_output=True)
    return picture


def _size(svg: str) -> Size:
    width, height = re.findall(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)[0]
    return Size(round(float(width)), round(float(height)))
