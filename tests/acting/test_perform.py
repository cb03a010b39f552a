"""`do`, and the orders behind it."""

import json
import time

import pytest

from advisor.acting import offer, perform
from advisor.advice.from_files import quick_advice
from advisor.brief import delivery
from advisor.plugin_link import mailbox, outcomes
from tests.fake_plugin import beat, listening
from tests.support import claude_root, configure, grow, load_setup, register, usage


def advice_now(writer):
    return quick_advice(writer.path, time.time(), load_setup())


def performed(advice, verb):
    return perform.perform(offer.of(advice, verb, load_setup()), load_setup())


def test_each_move_becomes_its_order(live, command):
    writer = live()
    last = writer.prompt("Try the other way.")
    writer.read("big.py", 9_000)
    writer.reply()
    with listening("cart", usage=usage(writer.cached)) as taken:
        assert [command("do", deed).status for deed in ("compact", "handoff", "clear", "rewind", "warm")] == [0] * 5
    compact, handoff, clear, rewind, warm = (order["action"] for order in taken)
    assert f"/compact {compact['instructions']}" == command("status", "--json").json["moves"]["compact"]["command"]
    assert handoff["brief"].strip() == command("handoff").out.strip()
    assert (clear, rewind) == ({"type": "clear"}, rewind | {"row": last["uuid"], "menuAdvice": None})
    assert warm["type"] == "warm"
    assert {(order["session"], order["prompt"]) for order in taken} == {("cart", "p1")}
    assert "other way" not in json.dumps([order["label"] for order in taken])


def test_the_real_cost_is_shown_and_kept(live, command):
    writer = live()
    with listening("cart", usage=usage(100_000, uncached=5_000, output=3_000)):
        assert "It cost $0.10 (estimated $0." in command("do", "compact", writer.path).out
    (outcome,) = outcomes.of_session("cart", load_setup().price_table)
    assert outcome.billed_usd == pytest.approx(0.02 + 0.02 + 0.06)


def test_it_never_guesses(live, new_session, command):
    grow(new_session("ended"), 50_000)
    assert "No session is live" in command("do", "clear").err
    live(), live("shop", slot=2)
    with listening("cart") as ours, listening("shop") as theirs:
        ran = command("do", "clear")
        assert (ran.status, "Name one: cart, shop" in ran.err) == (1, True)
        assert command("do", "clear", "cart").status == 0
    assert (len(ours), theirs) == (1, [])


def test_without_the_plugin_it_says_so(live, command):
    live()
    ran = command("do", "clear")
    assert (ran.status, "not connected" in ran.err) == (1, True)


@pytest.mark.parametrize(("refusal", "said"), [("busy", "working"), ("dialog", "dialog"), ("new", "could not")])
def test_a_refusal_is_an_error_with_its_reason(live, command, refusal, said):
    live()
    with listening("cart", refusal=refusal, detail="\x1b[2Jmore"):
        ran = command("do", "clear")
    assert (ran.status, said in ran.err, "\x1b" in ran.err) == (1, True, False)


def test_a_cold_compact_is_refused_once_and_then_passes_the_guard(live, command):
    writer = live(idle=9_000)
    with listening("cart") as taken:
        ran = command("do", "compact")
        assert (ran.status, "costs about $0." in ran.err, taken) == (1, True, [])
        assert command("do", "compact").status == 0
    given = {"hook_event_name": "PreCompact", "trigger": "manual", "transcript_path": str(writer.path)}
    ordered = given | {"custom_instructions": taken[0]["action"]["instructions"]}
    assert command("hook", stdin=json.dumps(ordered)).out == ""
    assert "block" in command("hook", stdin=json.dumps(given)).out


@pytest.mark.parametrize(("idle", "tokens", "said"), [(9_000, 120_000, "no warm cache"), (0, 250_000, "wasted")])
def test_a_useless_ping_is_not_paid_for(live, command, idle, tokens, said):
    live(idle=idle, tokens=tokens)
    with listening("cart") as taken:
        ran = command("do", "warm")
    assert (ran.status, said in ran.err, taken) == (1, True, [])


def test_a_ping_that_missed_is_no_success(live, command):
    live()
    with listening("cart", usage=usage(16_000, 104_000)):
        ran = command("do", "warm")
    assert (ran.status, "missed part of the cache. It cost $0.84" in ran.err) == (1, True)


def test_stale_advice_is_not_acted_on(live):
    writer = live()
    advice = advice_now(writer)
    with listening("cart") as taken:
        writer.command("model", "Set model to Sonnet 5.6")
        assert "gone cold" in performed(advice, "compact").change
        writer.turn("One more thing.")
        assert "moved on" in performed(advice, "clear").change
    assert taken == []


def test_advice_from_mid_turn_is_stale_once_the_turn_has_ended(live):
    writer = live()
    writer.prompt("Now the tests.")
    writer.read("cart.py")
    advice = advice_now(writer)
    writer.reply("A reply that the brief lacks.")
    with listening("cart") as taken:
        assert "moved on" in performed(advice, "handoff").change
    assert taken == []


def test_a_long_last_turn_is_not_taken_for_moving_on(live):
    writer = live()
    writer.prompt("Read everything.")
    for number in range(40):
        writer.read(f"part{number}.py", 5_000)
    writer.reply()
    with listening("cart"):
        assert performed(advice_now(writer), "clear").text == "Cleared."


def test_an_armed_brief_gives_way_to_the_plugins(live, command, monkeypatch):
    writer = live()
    command("handoff", "--arm")
    following = {"transcript_path": str(writer.path.with_stem("next")), "cwd": writer.cwd}
    given = json.dumps({"hook_event_name": "SessionStart", "source": "clear", **following})
    monkeypatch.setenv("SESSION_ADVISOR_HANDING_OFF", "1")
    assert command("hook", stdin=given).out == ""
    monkeypatch.delenv("SESSION_ADVISOR_HANDING_OFF")
    assert command("hook", stdin=given.replace("next", "later")).out == ""


def test_a_single_ping_is_under_the_daily_cap(live, command):
    configure("[away]\ndaily_cap_usd = 0.04")
    writer = live()
    with listening("cart", usage=usage(writer.cached)) as taken:
        first, second = command("do", "warm"), command("do", "warm")
    assert (first.status, second.status, "today's cap" in second.err, len(taken)) == (0, 1, True, 1)


def test_a_ping_that_nobody_took_is_not_counted(live, command, monkeypatch):
    monkeypatch.setattr(mailbox, "TAKE_SECONDS", 0.05)
    live()
    beat("cart")
    assert command("do", "warm").status == 1
    assert outcomes.of_session("cart", load_setup().price_table) == []


def test_a_rewind_past_an_edit_is_left_to_the_clients_menu(live, command):
    writer = live()
    writer.prompt("Try the other way.")
    writer.read("big.py", 9_000)
    writer.edit("cart.py")
    writer.reply()
    writer.turn("And?", 10)
    with listening("cart", refusal="menu") as taken:
        ran = command("do", "rewind")
    assert taken[0]["action"]["menuAdvice"] in ran.err
    assert (ran.status, 'pick "Try the other way."' in ran.err, "2 prompts" in ran.err) == (1, True, True)


def test_a_session_that_is_open_twice_gets_no_order(live, command):
    register(live(), slot=2)
    with listening("cart") as taken:
        ran = command("do", "handoff")
    assert (ran.status, "open in 2 terminals" in ran.err, taken) == (1, True, [])


@pytest.mark.parametrize(("hours", "arrives"), [(23, True), (25, False)])
def test_an_armed_brief_expires_after_a_day(writer, hours, arrives):
    delivery.arm(writer.path, writer.cwd, "# Handoff", writer.at)
    brief = delivery.deliver(claude_root(), writer.path.with_stem("next"), writer.cwd, 1, writer.at + hours * 3_600)
    assert (brief is not None) == arrives


def test_a_flag_may_stand_between_the_move_and_the_session(live, command):
    live()
    with listening("cart"):
        assert command("do", "clear", "--yes", "cart").status == 0
