"""When a cache that is inside its TTL is called cold, or doubted."""

import pytest

from advisor.claude import client_figures
from advisor.moves.carry_on import CONTINUE
from advisor.session.meter import cache_misses
from tests.support import advice_of, grow, report_figures, respond, session_of, usage, write_json


def cache(writer, after=0):
    return advice_of(writer, after).inputs.cache


def miss(writer, times, tokens=0):
    for _ in range(times):
        writer.cached = 0
        writer.turn("Go on.", tokens)


def test_a_run_of_misses_is_priced_as_a_miss_until_a_request_hits(writer):
    miss(grow(writer, 100_000), 2)
    assert cache(writer).is_warm
    miss(writer, 1)
    advice = advice_of(writer)
    price = advice.prices[CONTINUE]
    assert advice.inputs.cache.state == "cold"
    assert price.usd_low <= price.usd_warm < price.usd == price.usd_cold
    writer.turn("Go on.")
    assert cache(writer).is_warm


def test_misses_with_hits_between_them_only_raise_a_doubt(writer):
    miss(grow(writer, 100_000), 4, tokens=1_000)
    assert cache(writer).is_warm
    assert cache(writer).doubt


def test_expiries_make_no_run(writer):
    grow(writer, 100_000)
    for _ in range(4):
        writer.wait(4_000)
        writer.turn("Go on.")
    assert (cache(writer).state, cache(writer).doubt) == ("warm", None)


@pytest.mark.parametrize(("entrypoint", "is_doubted"), [("claude-desktop", True), ("cli", False)])
def test_a_long_pause_is_doubted_in_the_desktop_app(writer, entrypoint, is_doubted):
    writer.prompt("Go on.")
    respond(writer, usage(write=90_000, cache_creation={"ephemeral_1h_input_tokens": 90_000}), entrypoint=entrypoint)
    assert cache(writer, 600).doubt is None
    assert (advice_of(writer, 600).valid_until == writer.at + 900) == is_doubted
    price = advice_of(writer, 1_000).prices[CONTINUE]
    assert (price.usd_high >= price.usd_cold) == is_doubted


def test_switching_thinking_is_cold_until_it_is_undone(writer):
    grow(writer, 100_000)
    states = []
    for enabled in (True, False, False, True):
        writer.wait(5)
        report_figures(writer, thinking=enabled)
        states.append(cache(writer).state)
    assert states == ["warm", "cold", "cold", "warm"]


def test_a_switch_of_thinking_that_a_request_has_used_is_over(writer):
    report_figures(grow(writer, 100_000), thinking=True)
    writer.turn("Go on.", 1_000)
    report_figures(writer, thinking=False)
    assert cache(writer).is_warm


def test_the_status_line_gives_the_thinking_switch():
    assert client_figures.from_input({"thinking": {"enabled": False}}, 0, {}).thinking is False


def test_a_miss_after_thinking_was_switched_names_it(writer):
    grow(writer, 100_000)
    for kind in ("adaptive", "disabled"):
        writer.prompt("Go on.")
        params = {"model": writer.model, "thinking": {"type": kind}}
        writer.row("api-request", querySource="repl_main_thread", params=params)
        writer.cached = writer.cached if kind == "adaptive" else 0
        writer.reply()
    assert [each.cause for each in session_of(writer).meter.misses.rebuilds] == [cache_misses.THINKING]


@pytest.mark.parametrize(
    ("reply_id", "provider", "variables", "state", "is_doubted"),
    [
        ("msg_1", "", {}, "warm", False),
        ("msg_bdrk_1", "", {}, "cold", False),
        ("msg_vrtx_1", "", {}, "cold", False),
        ("msg_1", "gateway", {}, "cold", False),
        ("msg_1", "customEndpoint", {}, "warm", True),
        ("msg_1", "", {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}, "cold", False),
    ],
)
def test_a_new_effort_level_depends_on_the_route(writer, root, reply_id, provider, variables, state, is_doubted):
    write_json(root / "settings.json", {"env": variables})
    writer.append({"type": "api-request-route", "provider": provider})
    writer.prompt("Go on.")
    respond(writer, usage(write=90_000), id=reply_id, effort="medium")
    writer.command("effort", "Set effort level to high")
    assert (cache(writer).state, bool(cache(writer).doubt)) == (state, is_doubted)


def test_the_range_allows_for_a_cached_reply_until_prompts_show_that_there_is_none(writer):
    def long_reply():
        writer.prompt("Explain it.")
        writer.reply(output=5_000)
        price = advice_of(writer).prices[CONTINUE]
        return price.usd_low / price.usd

    ratios = [long_reply() for _ in range(3)]
    assert ratios[0] < 0.3
    assert ratios[2] > 0.8
