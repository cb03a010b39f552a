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
from tests.links import link
from tests.support import busy_day, configure, grow, load_setup, register, spawn


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


PLACES_IN_THE_WHEEL = {"advisor": "advisor", "rules": "advisor/rules", "widgets": "advisor/widgets"}


@pytest.fixture
def checkout(tmp_path):
    """A copy of the source as git leaves it on Windows, where each link is a small text file."""
    source = tmp_path / "source"
    left_out = shutil.ignore_patterns("__pycache__", "rules", "widgets")
    for folder in (*PLACES_IN_THE_WHEEL, "scripts"):
        shutil.copytree(ROOT / folder, source / folder, ignore=left_out)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for name in ("rules", "widgets"):
        (source / "advisor" / name).write_text(f"../{name}")
    return source


def build(checkout, kind):
    code = f"import hatchling.build; hatchling.build.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", code], cwd=checkout, check=True)
    return zipfile.ZipFile(next(checkout.glob("dist/*.whl")))


@pytest.mark.parametrize("has_links", [False, True])
def test_the_wheel_holds_every_file_under_one_package(checkout, has_links):
    wanted = set()
    for folder, place in PLACES_IN_THE_WHEEL.items():
        for path in (checkout / folder).rglob("*"):
            if path.is_file():
                wanted.add(f"{place}/{path.relative_to(checkout / folder).as_posix()}")
    wanted -= {"advisor/rules", "advisor/widgets"}
    if has_links:
        for name in ("rules", "widgets"):
            (checkout / "advisor" / name).unlink()
            link(checkout / "advisor" / name, checkout / name)

    with build(checkout, "wheel") as wheel:
        shipped = [name for name in wheel.namelist() if ".dist-info/" not in name]
    assert sorted(shipped) == sorted(wanted)
    assert "advisor/plugin/.claude-plugin/plugin.json" in shipped


def test_an_editable_install_finds_the_top_level_folders_without_links(checkout, tmp_path):
    installed = tmp_path / "site-packages"
    with build(checkout, "editable") as wheel:
        wheel.extractall(installed)
    code = (
        "import site, sys; site.addsitedir(sys.argv[1]); import advisor.rules, advisor.widgets;"
        "print(*advisor.rules.__path__, *advisor.widgets.__path__, sep='\\n')"
    )
    found = subprocess.check_output([sys.executable, "-I", "-S", "-c", code, installed], text=True)
    assert found.splitlines() == [str(checkout / "rules"), str(checkout / "widgets")]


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
    del defaults["billing"], defaults["plan_read_weight"], defaults["brake"]["turn_usd"]
    for unset in ("remaining_requests", "min_saving_usd", "handoff_min_tokens"):
        assert defaults["advice"].pop(unset) is None and f"# {unset} = " in page("config.md")
    assert shown == defaults
    configure(re.sub(r"(?m)^# ", "", "".join(blocks)) + prices)
    assert load_setup().problem is None


@pytest.mark.parametrize("name", dispatch.COMMANDS)
def test_the_commands_page_gives_every_flag(command, name):
    row = next(line for line in page("json.md").splitlines() if re.match(rf"\| (.*`, )?`{name}\b", line))
    flags = set(re.findall(r"(?m)^  (-[\w-]+)", command(name, "--help").out)) - {"-h"}
    assert {flag for flag in flags if flag not in row} == set()


def test_the_app_page_gives_every_key():
    assert [
        key.key for key in overview.KEYS if f"`{key.key.replace('question_mark', '?')}`" not in page("app.md")
    ] == []


@pytest.mark.parametrize("name", ["status", "sessions", "audit", "report"])
def test_the_json_page_gives_every_field(writer, command, name):
    register(grow(busy_day(writer), 120_000))
    fields = set(re.findall(r'"(\w+)": ', command(name, "--json").out))
    assert len(fields) > 10
    assert fields - set(re.findall(r'`"?(\w+)', page("json.md"))) == set()


def test_every_link_leads_somewhere():
    for path in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for name, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", path.read_text(encoding="utf-8")):
            target = path.parent / name
            assert target.exists(), f"{path.name}: {name}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [each.lower().replace(" ", "-") for each in headings], f"{path.name}: {anchor}"
