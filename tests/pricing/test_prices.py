import pytest

from advisor.pricing.price_table import PriceTable
from advisor.usage import Tokens, Usage
from tests.support import advice_of, configure, grow, iso, load_setup

MILLION = 1_000_000


def cost(model, table=None, fast=False, region="", **tokens):
    return (table or PriceTable()).cost(Usage(model, Tokens(**tokens), fast, region))


@pytest.mark.parametrize(
    ("model", "prices"),
    [
        ("claude-opus-4-6", (0.5, 6.25, 10, 5, 25)),
        ("claude-opus-5-6", (0.2, 5, 8, 4, 20)),
        ("claude-fable-5-2", (0.2, 10, 16, 8, 40)),
        ("claude-sonnet-5-6", (0.1, 2.5, 4, 2, 10)),
    ],
)
def test_each_token_class(model, prices):
    assert [cost(model, **{name: MILLION}) for name in Tokens.__struct_fields__] == pytest.approx(prices)


def test_haiku_is_five_times_dearer_above_100k():
    assert cost("claude-haiku-5-5", input=100_000, output=1_000) == pytest.approx(0.0105)
    assert cost("claude-haiku-5-5", read=100_000, input=1_000, output=1_000) == pytest.approx(5 * 0.0016)


def test_fast_mode_and_us_only_inference():
    assert cost("claude-opus-5-6", fast=True, input=MILLION) == pytest.approx(8)
    assert cost("claude-opus-5-6", region="us", input=MILLION) == pytest.approx(4.4)


@pytest.mark.parametrize(
    ("spelling", "usd"),
    [
        ("claude-opus-4-6[1m]", 5),
        ("Claude-Opus-4-6", 5),
        ("claude-opus-4-5-20251101", 5),
        ("claude-opus-4-5@20251101", 5),
        ("anthropic.claude-opus-4-6-v1", 5),
        ("global.anthropic.claude-opus-4-5-20251101-v1:0", 5),
        ("eu.anthropic.claude-opus-4-5-20251101-v1:0", 5.5),
        ("us.anthropic.claude-opus-4-20250514-v1:0", 15),
    ],
)
def test_other_spellings(spelling, usd):
    assert cost(spelling, input=MILLION) == pytest.approx(usd)


@pytest.mark.parametrize("model", ["claude-opus-5-7", "claude-opus-5-6-turbo", "local-llama"])
def test_a_similar_name_is_given_no_price(model):
    assert cost(model, input=MILLION) is None


def test_an_unknown_model_gets_tokens_and_a_way_to_add_its_price(new_session, command):
    writer = grow(new_session(model="claude-next-9"), 80_000)
    status = command("status", "--json", "--now", iso(writer.at)).json
    assert status["spent_usd"] is None
    available = [move for move in status["moves"].values() if move["available"]]
    assert len(available) == 6 and all(move["usd"] is None and move["tokens"]["write_1h"] for move in available)
    assert '[prices."claude-next-9"]' in status["problems"][0]
    assert "$0" not in command("status").out
    configure('[prices."claude-next-9"]\ninput = 4\noutput = 20\nread = 0.2')
    assert advice_of(writer).spend.measured_usd == advice_of(grow(new_session("known"), 80_000)).spend.measured_usd


def test_an_override_keeps_the_other_prices():
    configure('price_multiplier = 0.5\n[prices."claude-opus-5-6"]\nread = 1')
    table = load_setup().price_table
    assert cost("claude-opus-5-6", table, read=MILLION, output=MILLION) == pytest.approx(10.5)
