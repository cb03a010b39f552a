import pytest

from advisor.pricing.context_limits import parse_window
from tests.support import advice_of, configure, grow, report_figures, write_json

VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


def trigger(writer):
    writer.turn("Go.")
    limits = advice_of(writer).inputs.limits
    return limits.compact_at, limits.source


@pytest.mark.parametrize(
    ("given", "window"),
    [
        ("500k", 500_000),
        ("500000", 500_000),
        ("200", 100_000),
        ("2000000", 1_000_000),
        ("1M", 1_000_000),
        ("junk", None),
    ],
)
def test_window_spellings(given, window):
    assert parse_window(given) == window


@pytest.mark.parametrize(
    ("model", "expected"),
    [("claude-opus-5-6", 367_000), ("claude-opus-4-6", 167_000), ("claude-opus-4-6[1m]", 967_000)],
)
def test_model_defaults(new_session, model, expected):
    assert trigger(new_session(model=model)) == (expected, "model default")


def test_precedence(writer, root, project, monkeypatch):
    user = {"autoCompactWindow": 300_000}
    write_json(root / "settings.json", user)
    assert trigger(writer) == (267_000, "autoCompactWindow in user settings")
    write_json(root / "settings.json", user | {"modelSettings": {writer.model: {"autoCompactWindow": 250_000}}})
    assert trigger(writer) == (217_000, "modelSettings in user settings")
    write_json(project / ".claude/settings.json", {"autoCompactWindow": 600_000})
    assert trigger(writer) == (567_000, "autoCompactWindow in project settings")
    configure('autocompact = "700k"')
    assert trigger(writer) == (667_000, "--autocompact, as you stated it")
    monkeypatch.setenv(VARIABLE, "junk")
    assert trigger(writer)[0] == 667_000
    monkeypatch.setenv(VARIABLE, "500k")
    assert trigger(writer) == (467_000, VARIABLE)
    write_json(root / "settings.json", {"env": {VARIABLE: "800k"}})
    assert trigger(writer) == (767_000, VARIABLE)


def test_the_launch_flag_can_be_stated(writer, command):
    writer.turn("Go.")
    assert command("status", "--json", "--autocompact", "500k").json["context"]["compact_at"] == 467_000


def test_auto_compact_can_be_off(writer, root):
    write_json(root / "settings.json", {"autoCompactEnabled": False})
    assert trigger(writer) == (None, "off (autoCompactEnabled)")


def test_a_context_above_the_default_trigger_disproves_it(writer):
    assert trigger(grow(writer, 420_000, 60_000))[0] == 967_000


def test_the_clients_percentage_reveals_a_launch_flag(writer):
    grow(writer, 150_000)
    report_figures(writer, context=150_000, used_percent=30, window=1_000_000)
    assert advice_of(writer).inputs.limits.compact_at == 467_000


def test_settings_with_a_bom_and_crlf_are_read(writer, root):
    (root / "settings.json").write_bytes('{\r\n"autoCompactWindow": 300000\r\n}\r\n\r\n'.encode("utf-8-sig"))
    assert trigger(writer)[0] == 267_000


def test_broken_settings_are_reported(writer, root):
    (root / "settings.json").write_text('{"autoCompactWindow": 300000,}')
    assert trigger(writer) == (367_000, "model default")
    assert "is not valid JSON" in advice_of(writer).problems[0]
