"""Every front end gives the same move and the same price, and no screen contradicts itself."""

import json
import random
import re
import time

import pytest

from advisor import words
from advisor.advice import choose, phrases, status_json, user_choices
from advisor.moves.keep_warm import KEEP_WARM
from tests.fake_plugin import FakePlugin
from tests.seat import NARROW, STRIP, WIDE, watching
from tests.support import Driver, advice_of, configure, launch, register, work, write_json

pytestmark = pytest.mark.usefixtures("programs")

# What a screen may say of the cache. No screen may match two of these.
CLAIMS = {
    "cold": r"(?i)cache (is )?cold|Cache +cold|has been cold|^ ?COLD|\| cold",
    "kept warm": r"(?i)kept warm|keeping warm|Pings keep|pings until",
    "running out": r"(?i)goes cold|going cold|cache expires|waiting past|expiring|cache warm$|left of",
}


def claims(text):
    return {claim for claim, pattern in CLAIMS.items() if re.search(pattern, text, re.MULTILINE)}


def invent(new_session, chance, monkeypatch):
    """A running session in a random state, with the clock stopped. Gives its writer, and its plugin if it has one."""
    billing = chance.choice(["api", "api", "plan"])
    automatic = chance.choice(["", "", '[trim]\nautomatic = "cold"', "[away]\nautomatic = true"])
    configure(f'billing = "{billing}"\nautocompact = "{chance.choice(["400k", "1M"])}"\n{automatic}')
    writer = new_session(ttl=chance.choice([300, 3_600]))
    work(writer, chance.choice([60_000, 150_000, 260_000, 330_000, 360_000]), 3_000)
    for number in range(chance.choice([0, 0, 3])):
        writer.turn(f"Now column {number}.", 500)
    if chance.random() < 0.2:
        launch(writer, chance.choice(["subagent", "command"]))
    status = chance.choice(["idle"] * 4 + ["busy", "waiting"])
    if status != "idle":
        writer.prompt("Now the tests.")
        writer.call("Bash", {"command": "pytest"})
    writer.at = writer.touched + chance.choice([20, writer.ttl - 40, writer.ttl - 40, writer.ttl + 600])
    monkeypatch.setattr(time, "time", lambda: writer.at)

    plugin = None
    if chance.random() < 0.7:
        plugin = FakePlugin(writer)
        plugin.state |= {"status": status, "isInTurn": status != "idle"}
        plugin.consult()
    entry = register(writer, status=status)
    write_json(entry, json.loads(entry.read_bytes()) | {"waitingFor": "permission prompt"})

    advice = advice_of(writer)
    said = chance.choice(["nothing", "nothing", "not now", "keep warm", "away"])
    if said == "not now" and advice.recommendation.calls_for_a_move:
        refusal = choose.refusal(advice.prices, advice.recommendation.move, advice.occasion)
        user_choices.say_not_now(advice.session.id, refusal, writer.at)
    elif said == "keep warm" and plugin and not advice.prices[KEEP_WARM].unavailable:
        plugin.keep_warm(minutes=writer.ttl / 30)
        plugin.consult()
    elif said == "away":
        user_choices.say_away(writer.at + 2 * writer.ttl, writer.at)
    return writer, plugin


@pytest.mark.parametrize("seed", range(30))
async def test_every_front_end_names_one_move_at_one_price(new_session, command, monkeypatch, seed):
    chance = random.Random(seed)
    writer, plugin = invent(new_session, chance, monkeypatch)
    status = command("status", writer.path, "--json").json
    chosen = status["recommendation"]
    name = chosen["move"].replace("_", " ")
    price = words.usd(status["moves"][chosen["move"]]["usd"])
    calls_for_it = chosen["move"] != "continue" and chosen["urgency"] != "none"
    screens = {}

    screens["status"] = command("status", writer.path).out
    assert re.search(rf"> {name} +{re.escape(price)}", screens["status"])

    assert command("sessions", "--json").json["sessions"][0]["recommendation"] == chosen
    screens["sessions"] = command("sessions").out
    assert f"{name} {price}" in screens["sessions"]

    given = {"transcript_path": str(writer.path), "hook_event_name": "PreCompact", "trigger": "manual"}
    screens["line"] = command("status", writer.path, "--line").out
    assert (f"{name} {price}" in screens["line"]) == (calls_for_it or name == "continue")

    stopped = command("hook", stdin=json.dumps(given)).out
    if stopped:
        screens["guard"] = json.loads(stopped)["reason"]
        assert f"Recommended: {name}" in screens["guard"] and price in screens["guard"]

    if plugin:
        answer = plugin.advise("")
        screens["/advise"] = answer["text"]
        assert re.search(rf"> {name} +{re.escape(price)}", answer["text"])
        bands = plugin.ask()["schedule"]["bands"]
        screens["band"] = [band["text"] for band in bands if band["start"] <= writer.at][-1] or ""
        if calls_for_it:
            assert name in screens["band"].lower() and price in screens["band"]
        elif chosen["urgency"] == "none":
            assert "Type /advise" not in screens["band"]

    async with watching(writer, size=chance.choice([NARROW, WIDE, STRIP])) as seat:
        await seat.until(lambda: re.search(rf"▶{name}[a-z ]* {re.escape(price)}", seat.text))
        screens["pane"] = seat.text

    state = status["cache"]["state"]
    truth = "kept warm" if status["cache"]["kept_warm_until"] else "cold" if state == "cold" else "running out"
    for where, text in screens.items():
        assert claims(text) <= {truth}, f"{where}:\n{text}"
        assert not re.search(r"(?<!\d)-\$", text)


def test_they_agree_on_a_session_too_long_to_read_at_once(new_session, command):
    """What decides its prices lies in the middle of the file: a compaction, a change of pace, and running work."""
    writer = work(new_session(at=time.time() - 12_000), 330_000)
    writer.compact(output=15_000, kept=30_000)
    work(launch(writer), 320_000, 900)
    assert writer.path.stat().st_size > 1 << 20
    register(writer)

    status = command("status", "--json").json
    followed = Driver(writer.path, time.time()).step().advice
    (row,) = Driver(new_session("other").path, time.time()).step().board
    for advice in (followed, row.advice):
        assert status_json.status(advice)["moves"] == status["moves"]
        assert advice.recommendation.move.key == status["recommendation"]["move"] == "compact"
    line = command("statusline", stdin=json.dumps({"transcript_path": str(writer.path)})).out
    assert line.endswith(f"| {phrases.short_advice(followed)}\n")


def test_an_ended_session_gets_one_move_in_the_app_and_in_the_list(new_session, root, command):
    command("install", "--yes", "--plugin")
    configure('billing = "api"\n[advice]\ndisabled_rules = ["handoff-pays"]')
    writer = work(new_session(at=time.time() - 12_000), 250_000)
    (root / "sessions").mkdir()
    (ended,) = command("sessions", "--since", "2d", "--json").json["sessions"]
    in_the_app = Driver(writer.path, time.time()).step().advice.recommendation.move
    assert ended["way_back"]["move"] == in_the_app.key == "trim"
