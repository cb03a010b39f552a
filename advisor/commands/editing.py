"""How `install`, `tune` and `uninstall` show a planned change to the user's files, ask, and report."""

import shutil
import textwrap
from pathlib import Path

from advisor import words
from advisor.claude import settings
from advisor.commands import options
from advisor.secrets import mask
from advisor.setup import settings_entries
from advisor.setup.edit import Plan

_MOST_COLUMNS = 100


def say(*paragraphs: str) -> None:
    """Wraps each paragraph to the terminal. The lines of a list item hang under its first word."""
    width = max(30, min(shutil.get_terminal_size().columns, _MOST_COLUMNS) - 1)
    for paragraph in paragraphs:
        marker, gap, _ = paragraph.partition("  ")
        indent = " " * len(marker + gap) if gap and len(marker) <= 2 else ""
        print(textwrap.fill(paragraph, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False))


def is_accepted(plan: Plan, notes: list[str], agreed: bool) -> bool:
    """Shows the diff and the notes, and asks unless the user has `agreed` with --yes."""
    print("\n".join(filter(None, [plan.diff, *notes])), flush=True)
    if agreed or options.confirm("Make this change?"):
        return True
    print("Nothing was changed. --yes skips the question.")
    return False


def report(plan: Plan, backups: list[Path]) -> None:
    for path in plan.changed:
        print(f"Changed {path}" if path.exists() else f"Removed {path}, which held nothing else")
    for backup in backups:
        print(f"Backup: {backup}")


def report_edited_lines(path: Path, what_to_do: str) -> None:
    for command in settings_entries.installed_commands(settings.read_file(path)):
        if command.is_edited:
            line = words.one_line(mask(command.line), 200)
            print(f"You edited a line in {path}, so it was left as it is. {what_to_do}\n  {line}")
