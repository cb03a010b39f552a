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
        from advisor.commands import plugin

        return plugin.main(root)
    from advisor.commands import dispatch

    return dispatch.main(root, arguments)


def start() -> int:
    """A command makes many objects and no cycles, so collecting only slows it. The app turns collection on again."""
    gc.disable()
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by whoever started us
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    try:
        return main()
    finally:
        _drop_unwritable_output()
        gc.freeze()  # or the interpreter looks through them all once more as it exits


def _drop_unwritable_output() -> None:
    """Or the interpreter tries again as it exits, and ends with a traceback and status 120."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
