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


def test_a_misspelt_rule_is_reported(writer):
    configure('[advice]\ndisabled_rules = ["heavy-stop"]')
    assert advice_of(writer).problems == ("disabled_rules names no rule: heavy-stop",)
