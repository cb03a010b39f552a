"""Prices your next move in Claude Code. With no command, it opens beside this folder's session."""

import argparse
import gc
import sys
from pathlib import Path

from msgspec.structs import replace

from advisor import locations
from advisor.claude.sessions import find_session, project_transcripts
from advisor.commands import options
from advisor.config import Setup
from advisor.errors import AdvisorError
from advisor.live.monitor import Monitor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_transcript(parser)
    parser.add_argument("--demo", action="store_true", help="play an invented session, in a minute and a half")
    parser.add_argument("--version", action="store_true", help="print the version")
    options.add_assumptions(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version  # This import is slow, and only --version needs it.

        print(f"{locations.APP} {version(locations.APP)}")
        return 0
    if arguments.demo:
        from advisor.demo import playback, story

        with playback.staged() as demo:
            exit_code = show(demo.monitor())
        print(f"To turn it all on, run: {story.NEXT_COMMAND}")
        return exit_code

    root = arguments.root
    chosen = None
    if arguments.transcript:
        chosen = find_session.named(root, arguments.transcript)
        root = project_transcripts.root_of(chosen, root)

    def load_setup() -> Setup:
        setup = options.setup(root, arguments.autocompact)
        if arguments.remaining is None:
            return setup
        advice = replace(setup.config.advice, remaining_requests=arguments.remaining)
        return replace(setup, config=replace(setup.config, advice=advice))

    return show(Monitor(Path.cwd(), chosen, load_setup))


def show(monitor: Monitor) -> int:
    monitor.open()
    if not sys.stdin.isatty():
        raise AdvisorError("The app needs a terminal. `session-advisor status` prints the same advice once.")
    # Textual is imported late, so that --help and errors about a wrong path appear quickly.
    from advisor.widgets.app import AdvisorApp

    app = AdvisorApp(monitor)
    gc.freeze()  # The objects loaded so far are never freed, so the garbage collector can skip them.
    gc.enable()
    app.run()
    return app.return_code or 0
