"""The entry point. Claude Code waits for `hook` and `statusline`, so they load nothing that they do not need."""

import gc
import os
import sys

from advisor import locations


def main() -> int:
    arguments = sys.argv[1:]
    root = locations.claude_root()
    if arguments[:1] == ["hook"]:
        from advisor.hooks import hook

        return hook.main(root, arguments[1:])
    if arguments[:1] == ["statusline"]:
        from advisor.hooks import statusline

        return statusline.main(root, arguments[1:])
    if arguments == ["plugin"]:
        from advisor.plugin_link import respond

        return respond.main(root)
    from advisor.commands import dispatch

    return dispatch.main(root, arguments)


def start() -> int:
    """Runs the program with the garbage collector off, which only slows a short command. The app turns it on again."""
    gc.disable()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The process that started this program has closed the stream.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    try:
        return main()
    finally:
        _drop_unwritable_output()
        gc.freeze()  # Freezing spares Python a slow, last garbage collection as it exits.


def _drop_unwritable_output() -> None:
    """Discards output that cannot be written. Python would otherwise retry as it exits, and print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
