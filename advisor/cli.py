"""The entry point. Claude Code waits for `hook` and `statusline`, so they load nothing that they do not need."""

import gc
import sys


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"]:
        from advisor.hooks import hook

        return hook.main(arguments[1:])
    if arguments[:1] == ["statusline"]:
        from advisor.hooks import statusline

        return statusline.main(arguments[1:])
    from advisor.commands import dispatch

    return dispatch.main(arguments)


def start() -> int:
    """A command makes many objects and no cycles, so collecting only slows it. The app turns collection on again."""
    gc.disable()
    status = main()
    gc.freeze()  # or the interpreter looks through them all once more as it exits
    return status
