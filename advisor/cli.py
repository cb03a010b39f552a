"""The entry point. Claude Code waits for `hook` and `statusline`, so they load nothing that they do not need."""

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
