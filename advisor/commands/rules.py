"""List the rules, or explain one. `disabled_rules` in the config turns a rule off."""

import argparse
import textwrap

from advisor import config
from advisor.errors import AdvisorError
from advisor.rules import registry

_WIDTH = 80


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", type=config.rule_name, help="a rule's name, such as cold-compact")


def run(arguments: argparse.Namespace) -> int:
    name, disabled = arguments.name, config.load(arguments.root).config.advice.disabled
    if name is None:
        for each in registry.RULES:
            print(f"{each:<20}{'(off) ' if each in disabled else ''}{registry.documentation(each)[0]}")
        return 0
    if name not in registry.RULES:
        raise AdvisorError(f"No rule is called {name}. `session-advisor rules` lists them.")
    paragraphs = (textwrap.fill(each, _WIDTH, break_on_hyphens=False) for each in registry.documentation(name))
    print(f"{name} (off)" if name in disabled else name, *paragraphs, sep="\n\n")
    return 0
