"""Reaching out of the terminal: notifications, the clipboard and the window title.

Text always travels as an argument, a variable or standard input, so no shell or script ever parses it.
"""

import contextlib
import html
import os
import subprocess
import sys

from advisor import locations, words

SAVE_TITLE, RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"

_TIMEOUT_SECONDS = 10
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, $env:NOTICE_TITLE, $env:NOTICE_BODY, 'Warning'); Start-Sleep 5; $icon.Dispose()"
)


def notify(title: str, body: str) -> bool:
    """Through the system's own service. False where there is none, or where it is not the user's desktop."""
    if _is_remote():
        return False
    commands = {
        "darwin": ["osascript", "-e", _APPLESCRIPT, "--", title, body],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL],
    }
    # Linux services read the body as markup.
    linux = ["notify-send", f"--app-name={locations.APP}", "--", title, html.escape(body, quote=False)]
    return _run(commands.get(sys.platform, linux), NOTICE_TITLE=title, NOTICE_BODY=body)


def notification_sequence(title: str, body: str) -> str:
    """Asks the terminal to notify. Terminals understand one of two codes, and some would show both."""
    title, body = (words.one_line(text, 300).replace(";", ",") for text in (title, body))
    uses_777 = os.environ.get("TERM", "").startswith(("rxvt", "foot")) or "VTE_VERSION" in os.environ
    sequence = f"\x1b]777;notify;{title};{body}\x07" if uses_777 else f"\x1b]9;{title}. {body}\x07"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if "TMUX" in os.environ else sequence


def title_sequence(title: str) -> str:
    return f"\x1b]2;{words.one_line(title, 100)}\x07"


def copy(text: str) -> bool:
    """True only if a clipboard tool confirmed it. The app also sends a terminal code, but gets no answer to that."""
    if "TMUX" in os.environ:
        _run(["tmux", "load-buffer", "-w", "-"], text.encode())  # this succeeds even if the terminal ignores it
    if _is_remote():
        return False
    if sys.platform == "win32":
        return _run(["clip"], text.encode("utf-16-le"))  # plain "utf-16" would put a byte-order mark in the text
    tools = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "--input", "--clipboard"])
    return any(_run(tool, text.encode()) for tool in tools)


def _is_remote() -> bool:
    return "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ


def _run(command: list[str], data: bytes = b"", **variables: str) -> bool:
    program, quiet = locations.program(command[0]), subprocess.DEVNULL
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        if program:
            subprocess.run(
                [program, *command[1:]],
                input=data,
                stdout=quiet,
                stderr=quiet,
                env=os.environ | variables,
                timeout=_TIMEOUT_SECONDS,
                check=True,
            )
            return True
    return False
