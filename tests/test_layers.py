"""Imports run one way, and moves and rules keep to their contracts."""

import ast
import graphlib
from importlib import import_module

import msgspec
import pytest

from advisor.moves.clear import CLEAR
from advisor.moves.move import Move
from advisor.moves.registry import MOVES
from advisor.rules import registry
from advisor.rules.contract import Finding
from scripts.environment import ROOT
from tests.support import advice_of, iso, move_of, work

# Each may import only from its own line and earlier ones. The longest name that fits a module gives its line, so a
# feature's folder can hold both the arithmetic that prices need and the code that acts.
LAYERS = [
    "errors locations usage words secrets",
    "storage store claude.transcript text_table",
    "setup.plugin_files",
    "pricing.price_table pricing.priors",
    "claude",
    "pricing.contract_prices",
    "config claude.sessions.claude_folders",
    "session trim.trim_choice",
    "brief pricing keep_warm.ping_costs",
    "moves trim.when_to_trim",
    "rules",
    "advice",
    "acting automatic brake hooks keep_warm plugin_link trim history setup",
    "live",
    "demo widgets",
    "commands",
    "cli",
    "__main__",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def level(module):
    fitting = [name for name in LEVELS if f"{module}.".startswith(f"{name}.")]
    return LEVELS[max(fitting, key=len)]


def imports_by_module():
    paths = {}
    for path in (path for folder in ("advisor", "rules", "widgets") for path in (ROOT / folder).rglob("*.py")):
        if path.name != "__init__.py":
            paths[".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("advisor.")] = path
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("advisor"):
                names = [node.module, *(f"{node.module}.{each.name}" for each in node.names)]
                found[module] |= {name.removeprefix("advisor.") for name in names} & paths.keys()
    return found


def test_imports_run_one_way():
    imports = imports_by_module()
    upward = [(module, name) for module, names in imports.items() for name in names if level(name) > level(module)]
    assert upward == []
    graphlib.TopologicalSorter(imports).prepare()  # raises on a cycle


def test_every_move_and_rule_that_is_written_is_listed():
    modules = [import_module(f"advisor.moves.{path.stem}") for path in (ROOT / "advisor/moves").glob("[a-z]*.py")]
    assert {each for module in modules for each in vars(module).values() if isinstance(each, Move)} == set(MOVES)
    written = {path.stem.replace("_", "-") for path in (ROOT / "rules").glob("[a-z]*.py")} - {"contract", "registry"}
    assert written == registry.RULES.keys()


@pytest.mark.parametrize("move", MOVES, ids=repr)
def test_each_move_is_priced_and_shown_with_no_code_of_its_own(writer, command, move):
    priced = advice_of(work(writer, 100_000), has_plugin=True).prices[move]
    assert priced.usd > 0 and priced.requests[-1].label == "next request"
    assert f" {move.name} " in command("status", "--now", iso(writer.at)).out


@pytest.mark.parametrize("after", [0, 4_000])
def test_any_rule_can_propose_a_move_warm_or_cold(writer, monkeypatch, after):
    monkeypatch.setitem(registry.RULES, "trial", lambda context: Finding("Clear.", None, "note", CLEAR, "evidence"))
    assert move_of(work(writer, 50_000), after) == "clear"


def test_a_rule_cannot_change_what_it_is_given(writer, monkeypatch):
    given = []
    monkeypatch.setitem(registry.RULES, "trial", given.append)
    advice_of(work(writer, 50_000))
    for part in (given[0], given[0].facts, given[0].inputs, given[0].config):
        with pytest.raises(AttributeError):
            setattr(part, msgspec.structs.fields(part)[0].name, None)
