import pytest

from advisor import config, locations
from tests.support import advice_of, configure, load_setup

CLEAN = '[advice]\nmin_saving_usd = 0.5\ndisabled_rules = ["heavy-start"]\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        b'[Advice]\nMin-Saving-USD = "0.5"\nDISABLED_RULES = ["Heavy_Start"]',
    ],
)
def test_a_file_saved_another_way_means_the_same(data):
    locations.config_file().write_bytes(data)
    setup = load_setup()
    assert (setup.problem, setup.config.advice.min_saving_usd) == (None, 0.5)
    assert setup.config.advice.disabled == {"heavy-start"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"theme = dark", "line 1"),
        (b"[advice]\nmin_savings = 1", "min_savings"),
        (b"[guard]\nmin_extra_usd = -1", "min_extra_usd"),
        (b"[guard]\nmin_extra_usd = nan", "min_extra_usd"),
        (b'[prices."claude-next-9"]\ninput = 1', "output"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"#" * (2 << 20), "1 MB"),
    ],
    ids=range(7),
)
def test_a_broken_file_gives_the_defaults_and_names_the_cause(writer, data, cause):
    locations.config_file().write_bytes(data)
    writer.turn("One.")
    advice = advice_of(writer)
    assert load_setup().config == config.Config()
    assert cause in advice.problems[0] and advice.spend.measured_usd > 0


def test_each_bad_key_is_named_and_costs_only_itself():
    configure(
        "theme = 3\n[alerts]\nmuted = true\nbell = false\nmin_usd = -1\n[guard]\nprompts = true\n[breif]\nmodel = 'x'"
    )
    setup = load_setup()
    assert all(name in setup.problem for name in ("theme", "alerts.muted", "alerts.min_usd", "breif"))
    assert setup.config == config.Config(alerts=config.AlertsConfig(bell=False), guard=config.GuardConfig(prompts=True))
    assert not setup.is_unreadable
    assert setup.away_problem is None


@pytest.mark.parametrize(
    ("text", "stops_pings"),
    [
        ("[away]\ndaily_cap = 1", True),
        ("[away]\ncap_share = 7", True),
        ("[away]\ndaily_cap_usd = 9\ndaily-cap-usd = 1", True),
        ("[away]\nautomatic = true\n[Away]\ndaily_cap_usd = 1", True),
        ("away = false", True),
        ("[awya]\nlimit = 1", True),
        ("[keep_warm]\nlimit = 1", True),
        ("[alert]\ndaily_cap_usd = 1", True),
        ("daily_cap_usd = 1", True),
        ("[alerts]\ndaily_cap = 1", True),
        ("[alerts.away]\nautomatic = false", True),
        ("price_multiplier = 0", True),
        ("price_multipler = 2", True),
        ("[price.claude-opus-5-6]\nread = 1", True),
        ("[prices]\nread = 1", True),
        ("[prices.claude-next-9]\ninput = 1", True),
        ("theme = [", True),
        ("[gaurd]\ncompact = false", False),
        ("[guard]\ncompcat = false", False),
        ("[alerts]\nmuted = true", False),
        ("colour = 'red'", False),
    ],
)
def test_doubt_about_caps_or_prices_stops_pings(text, stops_pings):
    configure(text)
    setup = load_setup()
    assert setup.problem
    assert bool(setup.away_problem) == stops_pings
    assert setup.is_unreadable == (text == "theme = [")


def test_a_bad_price_leaves_the_models_other_prices():
    configure('[prices."claude-opus-5-6"]\nread = "cheap"\noutput = 99')
    setup = load_setup()
    model = setup.price_table.model("claude-opus-5-6")
    assert model.output == 99
    assert model.read == config.Setup().price_table.model("claude-opus-5-6").read
    assert "read" in setup.away_problem


def test_a_misspelt_rule_is_reported(writer):
    configure('[advice]\ndisabled_rules = ["heavy-stop"]')
    assert advice_of(writer).problems == ("disabled_rules names no rule: heavy-stop",)
