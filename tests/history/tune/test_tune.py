"""`session-advisor tune`: what it recommends."""

import shutil

import pytest

from advisor import locations
from advisor.history.replay import replay
from advisor.history.tune import cached_replays, verdict
from advisor.setup import plugin_files
from advisor.store.files import write
from advisor.usage import Tokens
from tests.support import START, claude_root, configure, iso, load_setup, set_written, work


@pytest.fixture
def history(new_session):
    writers = [new_session(f"long-{number}", ttl=300) for number in range(5)]
    for writer in writers:
        for size in (150_000, 250_000, 330_000):
            work(writer, size).wait(900)
    return writers


def test_it_recommends_a_saving_and_changes_nothing(history, command):
    found = command("tune", "--json").json
    (best,) = [each for each in found["options"] if each["name"] == found["recommended"]]
    assert found["billing"] == "api" and best["saving_share"] > 0.1
    assert best["saving_usd"] == pytest.approx(best["saving_share"] * found["baseline"]["usd"], abs=0.01)
    (window,) = [each for each in found["options"] if each["name"] == "window-200k"]
    assert window["extra_compactions"] == 10 and window["extra_wait_seconds"] == 1_390
    assert f"--apply {best['name']}" in command("tune", "--yes").out
    assert not (claude_root() / "settings.json").exists() and not locations.config_file().exists()


def test_the_baseline_is_the_present_setup(history, command):
    before = command("tune", "--json").json
    (promised,) = [each["saving_usd"] for each in before["options"] if each["name"] == "window-200k+cache-1h"]
    command("tune", "--apply", "window-200k+cache-1h", "--yes")
    after = command("tune", "--json").json
    assert after["baseline"]["usd"] == pytest.approx(before["baseline"]["usd"] - promised, abs=0.001)
    assert "window-200k" not in [each["name"] for each in after["options"]]


def test_workers_give_the_same_result(history, command, monkeypatch):
    alone = command("tune", "--json").json
    shutil.rmtree(locations.state_folder())
    monkeypatch.setattr(cached_replays, "_LONG_REPLAY_REQUESTS", 0)
    assert command("tune", "--json").json == alone


@pytest.mark.parametrize(
    "ttl, config, name",
    [
        (300, "", "window-200k+keep-warm+trim-always"),
        (3_600, "", "keep-warm+trim-cold"),
        (None, "", "keep-warm+trim-cold"),
        (None, 'billing = "api"', "window-200k+keep-warm+trim-always"),
    ],
)
def test_a_short_history_or_none_gets_the_standard_setup_for_its_billing(new_session, command, ttl, config, name):
    configure(config)
    if ttl:
        new_session(ttl=ttl).turn("Hello.")
    found = command("tune", "--json").json
    assert (found["too_short"], found["recommended"], found["baseline"] is None) == (True, name, ttl is None)
    assert f"--apply {name}" in command("tune").out
    proposal = verdict.propose(load_setup(), START)
    assert (proposal.changes.name, proposal.is_from_history, proposal.usd_before is None) == (name, False, ttl is None)


def test_since_limits_what_is_replayed(history, command):
    set_written(*history)
    recent = command("tune", "--json", "--since", iso(history[0].at - 1_000)).json["requests"]
    assert 0 < recent < command("tune", "--json").json["requests"] / 3


def test_the_report_and_install_give_tunes_answer_and_drop_it_once_it_is_applied(history, root, command):
    tuned = command("tune", "--json").json
    name = tuned["recommended"]
    savings = {each["name"]: each["saving_usd"] for each in tuned["options"]}
    report = command("report", "--json").json
    assert [(each["name"], each["saving_usd"]) for each in report["habits"]] == [(name, savings[name])]
    assert report["tiers"][0]["other_tier_saves_usd"] == pytest.approx(savings["cache-1h"], abs=1e-5)
    proposal = verdict.propose(load_setup(), START)
    assert proposal.changes.name == name
    assert proposal.usd_before - proposal.usd_after == pytest.approx(savings[name], abs=1e-5)

    plugin_files.install(root, plugin_files.Installation(["session-advisor"]))
    command("tune", "--apply", name, "--yes")
    assert command("tune", "--json").json["recommended"] is None
    assert command("report", "--json").json["habits"] == []
    assert "Keep your present set-up" in command("report").out


def test_a_smaller_window_of_the_users_own_is_left_alone(history, root, command):
    write(root / "settings.json", b'{"autoCompactWindow": 150000}')
    assert "window" not in command("tune", "--json").json["recommended"]


def test_a_loss_is_not_shown_as_a_saving(history, command):
    configure('billing = "plan"')
    text = command("tune").out
    assert " lost " in text and "-$" not in text


def test_only_the_days_that_changed_are_replayed_again(new_session, command, monkeypatch):
    writers = [work(new_session(f"day-{day}", at=START + day * 86_400), 100_000) for day in range(3)]
    command("tune")
    writers[-1].turn("More.")
    replayed, real = set(), replay.of_session
    monkeypatch.setattr(replay, "of_session", lambda *each: replayed.add(each[2].steps[0].at) or real(*each))
    again = command("tune", "--json").json
    assert len(replayed) == 1
    shutil.rmtree(locations.state_folder())
    assert command("tune", "--json").json == again


def test_the_turn_budget_counts_subagents_and_says_how_often_it_would_have_asked(writer, command):
    for _ in range(49):
        writer.turn("A small thing.")
    assert command("tune", "--json").json["turn_budget"] is None
    writer.prompt("A large thing.")
    writer.read("src/cart.py", 100)
    writer.subagent(Tokens(input=10, output=250_000))
    writer.reply()
    budget = command("tune", "--json").json["turn_budget"]
    assert (budget["usd"], budget["turns"], budget["turns_asked"], budget["times_asked"]) == (2, 50, 1, 2)
    assert budget["usd_past_budget"] == pytest.approx(3, abs=0.05)
    assert "--apply budget-2" in command("tune").out


def test_what_cannot_be_read_or_priced_is_left_out_and_named(writer, new_session, command):
    writer.turn("Priced.")
    new_session("other", model="claude-next-9").turn("Not priced.")
    found = command("tune", "--json").json
    assert found["sessions"] == 1 and len(found["problems"]) == 1


@pytest.mark.parametrize(
    ("variable", "value", "part"),
    [
        ("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "600000", "window-200k"),
        ("FORCE_PROMPT_CACHING_5M", "1", "cache-1h"),
        ("DISABLE_AUTO_COMPACT", "1", "trim-cold"),
    ],
)
def test_an_overriding_variable_is_named_and_its_options_are_not_recommended(
    history, command, monkeypatch, variable, value, part
):
    monkeypatch.setenv(variable, value)
    assert part not in (command("tune", "--json").json["recommended"] or "")
    assert variable in command("tune").out and variable in command("tune", "--apply", part).out


def test_a_managed_setting_is_named(command):
    write(claude_root() / "remote-settings.json", b'{"autoCompactWindow": 300000}')
    assert "managed" in command("tune", "--apply", "window-200k").out


def test_on_a_plan_only_a_window_above_the_default_is_lowered(writer, root, command):
    writer.turn("Hello.")
    write(root / "settings.json", b'{"autoCompactWindow": 1000000}')
    assert command("tune", "--json").json["recommended"] == "window-400k+keep-warm+trim-cold"


def test_an_old_clients_larger_default_window_is_not_claimed_as_a_saving(new_session, command):
    work(new_session(version="2.1.200"), 600_000, step=20_000)
    found = command("tune", "--json").json
    assert (found["baseline"]["window"], found["recommended"]) == (400_000, "keep-warm+trim-cold")
