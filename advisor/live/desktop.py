"""Reaching out of the terminal: notifications, the clipboard and the window title.

Text always travels as an argument, a variable or standard input, so no shell or script ever parses it.
"""

import html
import os
import subprocess
import sys

from advisor import locations, words

SAVE_TITLE = "\x1b[22;0t"
RESTORE_TITLE = "\x1b[23;0t"

_TIMEOUT_SECONDS = 10
_APPLESCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, $env:NOTICE_TITLE, $env:NOTICE_BODY, 'Warning'); Start-Sleep 5; $icon.Dispose()"
)


def notify(title: str, body: str) -> bool:
    """Shows a desktop notification. Returns False if the system has no notifier, or the app runs over SSH."""
    if _is_remote():
        return False
    commands = {
        "darwin": ["osascript", "-e", _APPLESCRIPT, "--", title, body],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL],
    }
    # Linux notification services read the body as markup, so the body is escaped.
    linux = ["notify-send", f"--app-name={locations.APP}", "--", title, html.escape(body, quote=False)]
    return _run(commands.get(sys.platform, linux), NOTICE_TITLE=title, NOTICE_BODY=body)


def notification_sequence(title: str, body: str) -> str:
    """The escape code that asks the terminal to notify. Only one of two codes is sent, as some terminals show both."""
    title = words.one_line(title, 300).replace(";", ",")
    body = words.one_line(body, 300).replace(";", ",")
    uses_code_777 = os.environ.get("TERM", "").startswith(("rxvt", "foot")) or "VTE_VERSION" in os.environ
    if uses_code_777:
        sequence = f"\x1b]777;notify;{title};{body}\x07"
    else:
        sequence = f"\x1b]9;{title}. {body}\x07"
    if "TMUX" in os.environ:
        return f"\x1bPtmux;\x1b{sequence}\x1b\\"
    return sequence


def title_sequence(title: str) -> str:
    return f"\x1b]2;{words.one_line(title, 100)}\x07"


def copy(text: str) -> bool:
    """Copies text to the clipboard, and returns True only if a clipboard tool confirmed the copy."""
    if "TMUX" in os.environ:
        # tmux reports success even if the terminal ignores the copy, so its result is not trusted.
        _run(["tmux", "load-buffer", "-w", "-"], text.encode())
    if _is_remote():
        return False
    if sys.platform == "win32":
        return _run(["clip"], text.encode("utf-16-le"))  # Plain "utf-16" would put a byte-order mark in the text.
    tools = (["pbcopy"], ["wl-copy"], ["xclip", "-selection", "clipboard"], ["xsel", "--input", "--clipboard"])
    return any(_run(tool, text.encode()) for tool in tools)


def _is_remote() -> bool:
    return "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ


def _run(command: list[str], data: bytes = b"", **variables: str) -> bool:
    program = locations.program(command[0])
    if not program:
        return False
    try:
        subprocess.run(
            [program, *command[1:]],
            input=data,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | variables,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True
