"""The wheel, what each command imports, and the docs' agreement with the code."""

import json
import re
import shutil
import subprocess
import sys
import time
import tomllib
import zipfile

import msgspec
import pytest

from advisor import config
from advisor.commands import dispatch
from advisor.widgets.pages import overview
from scripts import rules_page
from scripts.environment import ROOT
from tests.support import busy_day, configure, grow, load_setup, register, spawn


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_wheel_holds_every_file_under_one_package(tmp_path):
    source, wanted = tmp_path / "source", set()
    for folder, place in (("advisor", "advisor"), ("rules", "advisor/rules"), ("widgets", "advisor/widgets")):
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", "rules", "widgets")
        )
        files = (path for path in (source / folder).rglob("*") if path.is_file())
        wanted |= {f"{place}/{path.relative_to(source / folder).as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.parametrize(("name", "proof"), [("hook", "block"), ("statusline", "cold"), ("status", "spent")])
def test_quick_commands_load_nothing_heavy(new_session, name, proof):
    writer = grow(new_session(at=time.time() - 9_000), 120_000)
    given = {"transcript_path": str(writer.path), "hook_event_name": "PreCompact", "trigger": "manual"}
    done = spawn(name, stdin=json.dumps(given), python=("-X", "importtime"))
    loaded = set(re.findall(r"\| +(\w+)", done.stderr))
    assert proof in done.stdout
    assert "msgspec" in loaded
    assert not loaded & {"textual", "rich", "watchdog", "anthropic"}


def test_the_rules_page_is_current():
    assert page("rules.md") == rules_page.text(), "Run python -m scripts.rules_page"


def test_the_config_page_gives_every_key_with_its_default():
    *blocks, prices = re.findall(r"```toml\n(.*?)```", page("config.md"), re.DOTALL)
    shown, defaults = tomllib.loads("".join(blocks)), json.loads(msgspec.json.encode(config.Config()))
    del defaults["prices"], defaults["autocompact"], defaults["theme"], defaults["brief"]["budget_tokens"]
    for unset in ("remaining_requests", "min_saving_usd", "handoff_min_tokens"):
        assert defaults["advice"].pop(unset) is None and f"# {unset} = " in page("config.md")
    assert shown == defaults
    configure(re.sub(r"(?m)^# ", "", "".join(blocks)) + prices)
    assert load_setup().problem is None


@pytest.mark.parametrize("name", dispatch.COMMANDS)
def test_the_usage_page_gives_every_flag(command, name):
    row = next(line for line in page("usage.md").splitlines() if re.match(rf"\| (.*`, )?`{name}\b", line))
    flags = set(re.findall(r"(?m)^  (-[\w-]+)", command(name, "--help").out)) - {"-h"}
    assert {flag for flag in flags if flag not in row} == set()


def test_the_usage_page_gives_every_key():
    assert [
        key.key for key in overview.KEYS if f"`{key.key.replace('question_mark', '?')}`" not in page("usage.md")
    ] == []


@pytest.mark.parametrize("name", ["status", "sessions", "audit", "report"])
def test_the_json_page_gives_every_field(writer, command, name):
    register(grow(busy_day(writer), 120_000))
    fields = set(re.findall(r'"(\w+)": ', command(name, "--json").out))
    assert len(fields) > 10
    assert fields - set(re.findall(r'`"?(\w+)', page("json.md"))) == set()


def test_every_link_leads_somewhere():
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", path.read_text(encoding="utf-8")):
            target = path.parent / name
            assert target.exists(), f"{path.name}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [each.lower().replace(" ", "-") for each in headings], f"{path.name}: {anchor}"
