"""The price of keeping warm, and the bet on each ping."""

import pytest
from msgspec.structs import replace

from advisor.keep_warm import ping_costs
from advisor.moves.keep_warm import KEEP_WARM
from tests.support import advice_of, grow, iso, respond, usage


@pytest.fixture
def short(new_session):
    return grow(new_session(ttl=300), 200_000)


def test_it_is_priced_for_the_whole_absence_and_saves_the_rewrite(short):
    prices = advice_of(short, away_until=short.at + 1_000).prices
    pings, _ = prices[KEEP_WARM].requests
    assert (pings.label, pings.tokens.read) == ("3 pings", short.cached)
    assert prices.saving(KEEP_WARM) == pytest.approx(prices.cold_extra - 3 * 0.0405, abs=0.01)


def test_how_long_it_lasts_is_set_by_the_budget_the_bet_and_the_time_asked_for(short):
    inputs = advice_of(short).inputs
    expiry = inputs.cache.expires_at
    ping = ping_costs.stakes(inputs).first_usd
    assert ping_costs.cover(inputs, ping / 2, None).pings == 0
    assert ping_costs.cover(inputs, 2.5 * ping, None).until == pytest.approx(expiry + 2 * 275)
    assert expiry + 2 * 275 < ping_costs.cover(inputs, 100, None).until < expiry + 7_200
    assert 0 < ping_costs.cover(inputs, 100, expiry + 7_200).until - expiry - 7_200 <= 275


def test_the_first_ping_allows_for_writing_a_long_last_reply(short):
    short.prompt("Write it all out.")
    respond(short, usage(short.cached, 100, output=20_000), id="long")
    stakes = ping_costs.stakes(advice_of(short).inputs)
    assert stakes.first_usd - stakes.later_usd == pytest.approx(20_000 * (5 - 0.2) / 1e6, rel=0.01)


def test_it_is_among_the_moves_in_the_json(short, command):
    status = command("status", "--json", "--now", iso(short.at), "--away", 20).json
    assert status["keep_warm"]["available"] and status["keep_warm"]["loses"] == "Nothing."
    assert status["moves"]["keep_warm"] == status["keep_warm"]


def test_it_promises_nothing_against_the_clients_idle_compaction(writer):
    advice = advice_of(grow(writer, 220_000))
    assert "may compact it by itself" in advice.loses(KEEP_WARM)
    assert writer.touched + ping_costs.period(3_600) > advice.inputs.idle_compaction_at


def test_it_lets_go_once_a_return_is_unlikely(short):
    inputs = advice_of(short).inputs
    long_idle = replace(inputs, reading=replace(inputs.reading, last_request=short.touched - 3_600))
    assert ping_costs.cover(long_idle, 100, None).pings == 0


@pytest.mark.parametrize(
    "spoil",
    [
        lambda writer: writer.wait(400),
        lambda writer: writer.command("model", "Set model to Sonnet 5.6"),
        lambda writer: writer.row("user", message={"content": "[Request interrupted by user]"}),
    ],
)
def test_no_ping_is_sent_that_would_miss(short, spoil):
    spoil(short)
    advice = advice_of(short)
    assert advice.prices[KEEP_WARM].unavailable and ping_costs.why_unavailable(advice.inputs)
