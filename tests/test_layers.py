"""Imports run one way, and moves and rules keep to their contracts."""

import ast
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

# Each may import only those on earlier lines.
LAYERS = [
    "errors locations usage words secrets",
    "storage transcript text_table",
    "baseline",
    "client",
    "config session",
    "brief pricing",
    "moves",
    "rules simulation",
    "advice report",
    "hooks",
    "acting",
    "live",
    "demo widgets",
    "commands",
    "cli",
    "__main__",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "advisor":
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("advisor."):
            yield node.module.split(".")[1]


def test_imports_run_one_way():
    upward = []
    for path in (path for folder in ("advisor", "rules", "widgets") for path in (ROOT / folder).rglob("*.py")):
        parts = path.relative_to(ROOT).with_suffix("").parts
        own = parts[1] if parts[0] == "advisor" else parts[0]
        upward += [f"{path.name}: {name}" for name in imported(path) if name != own and LEVELS[name] >= LEVELS[own]]
    assert upward == []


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
