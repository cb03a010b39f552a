"""Seeded properties over invented sessions, and arbitrary JSON in every field."""

import json
import shutil
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from advisor import config, locations
from advisor.advice import status_json
from advisor.advice.engine import advise
from advisor.demo.writer import Writer
from advisor.pricing.inputs import ExternalFacts, UserChoices
from advisor.session import reader
from advisor.session.reader import Reader
from advisor.usage import FIVE_MINUTES, ONE_HOUR, Tokens
from tests.support import START, busy_day, grow

SETUP = config.Setup()
MODELS = ("claude-opus-5-6", "claude-opus-4-6", "claude-haiku-5-5")


def rewind(writer, _):
    writer.turn("A detour that is then dropped.", 3_000)
    writer.rewind()
    writer.turn("Another way.")


STEPS = {
    "turn": lambda writer, size: writer.turn("Go on with the naïve 数 parser. Never drop a row.", size),
    "edit": lambda writer, size: writer.edit(f"src/part_{size % 5}.py"),
    "fail": lambda writer, size: writer.run("pytest", "FAILED test_one", failed=True),
    "pause": lambda writer, size: writer.wait(size / 8),
    "subagent": lambda writer, size: writer.subagent(Tokens(0, size, 0, 3, 100)),
    "compact": lambda writer, size: writer.compact(),
    "switch": lambda writer, size: setattr(writer, "model", MODELS[size % 3]),
    "rewind": rewind,
}
stories = st.tuples(
    st.sampled_from((FIVE_MINUTES, ONE_HOUR)),
    st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(0, 60_000)), max_size=12),
)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from((-1, 2**63, 10**400, "", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "\ud83d", "\0", "[/b]"))
    | st.floats()
    | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(("type", "text", "id")), inner),
    max_leaves=5,
)


def told(folder, story):
    shutil.rmtree(folder / "story", ignore_errors=True)
    ttl, steps = story
    writer = Writer(folder / "story/session.jsonl", START, ttl=ttl)
    writer.turn("Begin the work on the parser, please.")
    for name, size in steps:
        STEPS[name](writer, size)
    return writer


def outcome(read, now):
    advice = advise(read.session, now, SETUP, ExternalFacts(), UserChoices(), read.totals)
    return status_json.status(advice), advice.brief.text, advice.facts.contents


def whole(writer):
    return outcome(reader.read(writer.path, SETUP.price_table), writer.at)


@given(stories, st.lists(st.floats(0, 1), max_size=8))
def test_any_cutting_into_appends_gives_the_same_as_reading_it_whole(tmp_path, story, shares):
    writer = told(tmp_path, story)
    expected = whole(writer)
    contents = {path: path.read_bytes() for path in writer.path.parent.rglob("*") if path.is_file()}
    read = Reader(writer.path, SETUP.price_table)
    for share in (0, *sorted(shares), 1):
        for path, data in contents.items():
            with path.open("ab" if share else "wb") as file:
                file.write(data[file.tell() : round(share * len(data))])
        read.poll()
    status, *rest = outcome(read, writer.at)
    # Sums in another order may differ in the last digit.
    assert status.pop("spent_usd") == pytest.approx(expected[0].pop("spent_usd"), abs=2e-6)
    assert (status, *rest) == expected


@given(stories, st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=6))
def test_repeated_rows_change_nothing(tmp_path, story, repeats):
    writer = told(tmp_path, story)
    expected, lines = whole(writer), writer.path.read_bytes().splitlines(keepends=True)
    for pair in repeats:
        original, later = sorted(round(share * (len(lines) - 1)) for share in pair)
        lines.insert(later + 1, lines[original])
    writer.path.write_bytes(b"".join(lines))
    assert whole(writer) == expected


@given(stories)
def test_a_cold_move_never_costs_less_than_a_warm_one(tmp_path, story):
    writer = told(tmp_path, story)
    read = reader.read(writer.path, SETUP.price_table)
    warm, cold = (outcome(read, writer.at + seconds)[0]["moves"] for seconds in (0, 2 * ONE_HOUR))
    assert warm["continue"]["available"]
    for name, move in warm.items():
        if move["available"] and name != "keep_warm":  # a cold cache cannot be kept warm
            assert move["usd_warm"] <= move["usd_cold"]
            assert move["usd_low"] <= move["usd"] <= min(move["usd_high"], cold[name]["usd"])


def places(value):
    """Every container in a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def spoil(value, data):
    for _ in range(data.draw(st.integers(1, 3))):
        found = list(places(value))
        holder, key = found[data.draw(st.integers(0, len(found) - 1))]
        holder[key] = data.draw(anything)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@settings(max_examples=120)
@given(st.data())
def test_arbitrary_json_in_a_row_crashes_no_command(tmp_path, command, data):
    shutil.rmtree(tmp_path / "story", ignore_errors=True)
    writer = busy_day(Writer(tmp_path / "story/session.jsonl", START))
    files = {
        path: [json.loads(line) for line in path.read_bytes().splitlines()]
        for path in sorted(writer.path.parent.rglob("*.jsonl*"))
    }
    for row in data.draw(st.lists(st.sampled_from([row for rows in files.values() for row in rows]), max_size=8)):
        spoil(row, data)
    for path, rows in files.items():
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    status = strict_json(command("status", writer.path, "--json").out)
    assert not [each for each in status["problems"] if "failed" in each]
    assert strict_json(command("report", writer.path, "--json").out)["schema"] == 1
    assert [command(name, writer.path).status for name in ("status", "report", "handoff", "audit")] == [0] * 4


@pytest.fixture
def cold_input(new_session):
    writer = grow(new_session(at=time.time() - 9_000), 120_000)
    return {
        "session_id": writer.path.stem,
        "transcript_path": str(writer.path),
        "cwd": writer.cwd,
        "hook_event_name": "PreCompact",
        "trigger": "manual",
        "model": {"id": writer.model},
        "context_window": {"total_input_tokens": writer.cached, "context_window_size": 10**6, "used_percentage": 30},
        "prompt_cache": {"expires_at": writer.at, "last_miss_at": writer.at, "last_miss_cause": {"causes": ["x"]}},
        "rate_limits": {"five_hour": {"used_percentage": 10, "resets_at": time.time() + 600}},
        "cost": {"total_cost_usd": 1},
    }


@given(st.data())
def test_arbitrary_json_from_the_client_crashes_no_hook(cold_input, command, data):
    shutil.rmtree(locations.state_folder(), ignore_errors=True)
    payload = json.loads(json.dumps(cold_input))
    spoil(payload, data)
    hook, line = (command(name, stdin=json.dumps(payload)) for name in ("hook", "statusline"))
    assert (hook.status, line.status, line.out.count("\n")) == (0, 0, 1)
    assert not hook.out or hook.json["decision"] == "block"
    assert strict_json(command("status", Path(cold_input["transcript_path"]), "--json").out)["cache"]["state"]


@pytest.mark.parametrize(("depth", "skipped"), [(500, 0), (200_000, 1)])
def test_the_limit_on_nesting(writer, cold_input, command, depth, skipped):
    nested = "[" * depth + "]" * depth
    with writer.path.open("a") as file:
        file.write(f'{{"type":"user","message":{{"content":"Hello"}},"toolUseResult":{nested}}}\n')
    assert command("status", writer.path, "--json").json["skipped_lines"] == skipped
    hook = command("hook", stdin=f'{json.dumps(cold_input)[:-1]}, "more": {nested}}}')
    assert (hook.status, "block" in hook.out) == (0, not skipped)
