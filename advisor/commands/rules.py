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
    disabled = config.load(arguments.root).config.advice.disabled
    if arguments.name is None:
        _list_rules(disabled)
    else:
        _explain_rule(arguments.name, disabled)
    return 0


def _list_rules(disabled: frozenset[str]) -> None:
    for name in registry.RULES:
        summary = registry.documentation(name)[0]
        if name in disabled:
            summary = f"(off) {summary}"
        print(f"{name:<20}{summary}")


def _explain_rule(name: str, disabled: frozenset[str]) -> None:
    if name not in registry.RULES:
        raise AdvisorError(f"No rule is called {name}. `session-advisor rules` lists them.")
    title = name
    if name in disabled:
        title += " (off)"
    paragraphs = [textwrap.fill(each, _WIDTH, break_on_hyphens=False) for each in registry.documentation(name)]
    print(title, *paragraphs, sep="\n\n")
