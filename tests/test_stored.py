"""What users stored with a release must open whole in every later one. Never edit tests/stored.

Folder 1 is from release 1.0.0, folder 2 from 1.1.0, folder 3 from 1.2.0, and folder 4 from 1.3.0.

Folder 3 has three sessions. `cart` was trimmed, and an undo then made a copy of it. `tax` was cleared, which began
`refunds`. That one is being kept warm, and a handoff waits in it.

Folder 4 is from after `install --auto` and then `tune --apply budget-5`.
"""

import json
import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import msgspec
import pytest

from advisor import config, locations
from advisor.acting import guard, undo, waiting_move
from advisor.advice import calibrations, user_choices
from advisor.advice.from_files import quick_advice
from advisor.automatic import modes
from advisor.brief import delivery
from advisor.claude import client_figures, plan_limit_log, plugin_heartbeat
from advisor.claude.sessions import continuations
from advisor.history.account import account
from advisor.hooks import log
from advisor.keep_warm import run_control
from advisor.live.alerts import Alerts
from advisor.moves import actions
from advisor.moves.compact import COMPACT
from advisor.plugin_link import mailbox
from advisor.plugin_link.protocol import ClientState, Order
from advisor.session import reader
from advisor.setup import backups, plugin_files, settings_entries
from advisor.store import files, records
from advisor.trim import trimmed_files
from advisor.widgets import themes
from scripts.environment import ROOT
from tests.support import START, claude_root, load_setup, session_of, write_json

STORED = Path(__file__).with_name("stored")
SHOP = "/home/dev/shop"
EXPIRING = START + 3_100
COLD = START + 4_020
AFTER_THE_PING = START + 3_700
MY_LINE = {"statusLine": {"type": "command", "command": "echo my line"}}
SETTINGS = ["1/settings.json", "2/settings.json", "2/settings-powershell.json", "3/settings.json"]


def holds(opened, stored):
    """Every stored value is there; a later release may add fields."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def plain(record):
    return json.loads(msgspec.json.encode(record))


def read(path):
    return json.loads(path.read_bytes())


def restore(number):
    """With new dates, or an old checkout's files would be pruned."""
    return shutil.copytree(STORED / number / "state", locations.state_folder(), copy_function=shutil.copy)


def place(name, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(STORED / name, target)


@pytest.fixture
def state():
    return restore("2")


@pytest.fixture
def cart(root):
    """The transcript that folder 2's state is about."""
    return place("2/cart.jsonl", root / "projects/-home-dev-shop/cart.jsonl")


@pytest.fixture
def shop(root):
    """Folder 3's state, and the project folder with its transcripts."""
    restore("3")
    return shutil.copytree(STORED / "3/project", root / "projects/-home-dev-shop", copy_function=shutil.copy)


def stored_in_3(name):
    return read(STORED / "3/state" / name)


def copy_made_by_the_undo(shop):
    return shop / f"{stored_in_3('orders/cart.json')['action']['session']}.jsonl"


def class_named(name):
    sources = [path for folder in ("advisor", "widgets") for path in (ROOT / folder).rglob("*.py")]
    (path,) = [path for path in sources if f"\nclass {name}(" in path.read_text(encoding="utf-8")]
    module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("advisor.")
    return getattr(import_module(f"advisor.{module}"), name)


def test_every_kind_has_a_sample():
    disposable = [records.CHECKPOINTS, records.BUDGET_LOCK, records.COPIES]  # No later release needs to read these.
    for kind in records.KINDS:
        assert kind in disposable or any(STORED.glob(f"*/state/{kind.folder_name or '*' + kind.suffix}")), kind


@pytest.mark.parametrize("kind", [kind for kind in records.KINDS if kind.type_name], ids=lambda kind: kind.folder_name)
def test_every_sample_opens_whole_as_its_declared_type(kind):
    paths = [path for path in STORED.glob(f"*/state/{kind.folder_name}/*{kind.suffix}") if "paused-" not in path.name]
    assert paths
    for line in (line for path in paths for line in path.read_bytes().splitlines()):
        assert holds(plain(msgspec.json.decode(line, type=class_named(kind.type_name))), json.loads(line))


@pytest.mark.parametrize(("number", "rule"), [("1", "heavy-start"), ("2", "plan-limit")])
def test_figures_lessons_and_dismissals_open_whole(writer, number, rule):
    state = restore(number)
    assert user_choices.dismissed("cart") == {rule}
    assert holds(plain(client_figures.load("cart")), read(state / "bridge/cart.json"))
    (lesson,) = calibrations.gather(session_of(writer), START + 60, config.Setup().price_table)
    assert holds(plain(lesson), read(state / "lessons/all.json")["lessons"][0])


@pytest.mark.parametrize(("number", "folder"), [("1", "shop"), ("2", "-home-dev-shop")])
def test_an_armed_brief_is_delivered_whole(number, folder):
    (brief,) = map(read, restore(number).glob("armed/*"))
    assert delivery.deliver(claude_root(), Path(folder, "next.jsonl"), SHOP, 1, brief["at"] + 60) == brief["text"]


def test_a_delivered_brief_opens_whole_and_is_not_given_twice(state):
    shutil.rmtree(state / "armed")
    assert delivery.deliver(claude_root(), Path("cleared.jsonl"), SHOP, 1, COLD) is None
    next(state.glob("delivered/cleared-*")).unlink()
    assert (
        delivery.deliver(claude_root(), Path("cleared.jsonl"), SHOP, 1, COLD)
        == read(state / "delivered/cleared.json")["text"]
    )


def test_what_the_user_said_opens_whole(state, cart):
    said = read(state / "hints/cart.json")
    wanted = {key: said[key] for key in ("done", "wrong_path", "rewind_to", "remaining", "not_now")}
    wanted |= {"about_turn": said["turn"], "away_until": read(state / "absence/all.json")["until"]}
    assert holds(plain(user_choices.load(reader.read(cart, config.Setup().price_table).session, START + 60)), wanted)


def test_what_was_stopped_or_announced_is_not_again(state, cart):
    setup = load_setup()

    def interruptions():
        (alert,) = Alerts().due([quick_advice(cart, EXPIRING, setup)])
        return [alert.claim(), guard.compaction(cart, None, COLD, setup), guard.prompt(cart, "Go on.", COLD, setup)]

    assert not any(interruptions())
    shutil.rmtree(state)
    assert all(interruptions())


def test_an_order_opens_whole_and_its_compaction_passes_the_guard(state, cart):
    setup = load_setup()
    path = Path(mailbox.empty_schedule("cart").order_file)
    order = files.load(path, Order)
    assert holds(plain(order), read(path))
    next(state.glob(f"stopped/{COMPACT.name}-*")).unlink()
    assert guard.compaction(cart, order.action.instructions, COLD, setup) is None
    assert guard.compaction(cart, "Other instructions", COLD, setup)


def test_an_absence_opens_whole_with_its_answers(state):
    keeping = run_control.status("cart", load_setup(), START)
    assert holds(plain(keeping.run), read(state / "keeping-warm/cart.json"))
    assert [actions.verb(each.action_type) for each in keeping.orders] == ["warm", "warm", "compact"]
    for path in state.glob("answers/*"):
        assert any(holds(plain(answer), read(path)) for answer in mailbox.answers_of("cart"))
    assert holds(plain(plugin_heartbeat.load("cart", START)), read(state / "heartbeats/cart.json"))


def test_the_plans_readings_open_whole(state):
    lines = (state / "plan/readings.jsonl").read_bytes().splitlines()
    readings = plain(plan_limit_log.load(COLD))
    assert len(readings) == 2
    assert all(map(holds, readings, map(json.loads, lines)))


def test_the_chosen_theme_holds_until_the_config_names_another(state):
    assert (themes.wanted("gruvbox"), themes.wanted("light")) == ("nord", "light")


def test_the_hooks_log_opens(state):
    assert log.latest() == "2026-12-25T13:06:40Z hook: the input is not a JSON object"


def test_a_kept_report_gives_no_stale_total(state, cart, command):
    cart.write_bytes(b"".join(cart.read_bytes().splitlines(keepends=True)[:2]))
    assert command("report", "--json").json["totals"]["responses"] == 1


@pytest.mark.parametrize("number", ["2", "3", "4"])
def test_the_plugins_record_opens_whole(number):
    path = place(f"{number}/plugin-installation.json", plugin_files.folder(claude_root()) / "installation.json")
    assert holds(plain(plugin_files.installed(claude_root())), read(path))


@pytest.mark.parametrize("number", ["1", "2", "3", "4"])
def test_the_config_opens_whole(number):
    path = place(f"{number}/config.toml", locations.config_file())
    setup = load_setup()
    assert setup.problem is None
    assert holds(plain(setup.config), tomllib.loads(path.read_text()))


@pytest.mark.parametrize("name", SETTINGS)
def test_the_installed_hooks_still_run(command, name):
    values = read(STORED / name)
    for event in settings_entries.EVENTS:
        calls = list(settings_entries.working_calls(values, event))
        assert len(calls) == len(values["hooks"][event][0]["hooks"])
        for call in calls:
            assert command("hook", *call.arguments, stdin=json.dumps({"hook_event_name": event})) == (0, "", "")


@pytest.mark.parametrize("name", SETTINGS)
def test_the_installed_hooks_are_recognised(root, command, name):
    settings = place(name, root / "settings.json")
    command("uninstall", "--yes")
    assert {key: value for key, value in read(settings).items() if key != "model"} == MY_LINE


def test_a_backup_gives_the_settings_their_old_bytes(state, root, command):
    (backup,) = state.glob("backups/*/*")
    settings = place("2/settings.json", root / "settings.json")
    old = backup.read_bytes()
    backup.replace(backups.save(settings).with_name(backup.name))  # its folder is named after the settings' path
    command("uninstall", "--yes")
    assert settings.read_bytes() == old


def test_the_order_of_an_undo_opens_whole(shop):
    order = files.load(Path(mailbox.empty_schedule("cart").order_file), Order)
    assert holds(plain(order), stored_in_3("orders/cart.json"))


def test_the_answers_of_new_moves_open_whole_and_are_in_the_account(shop):
    stored = sorted(map(read, STORED.glob("3/state/answers/*")), key=lambda answer: answer["at"])
    opened = plain(mailbox.answers_since(0))
    assert [answer["label"]["deed"] for answer in opened] == ["trim", "undo", "clear", "warm"]
    assert all(map(holds, opened, stored))
    entries = account.since(load_setup(), START, AFTER_THE_PING).entries
    assert {entry.session for entry in entries} == {"cart", "tax", "refunds"}


def test_a_promise_to_keep_warm_opens_whole_and_still_runs(shop):
    keeping = run_control.status("refunds", load_setup(), AFTER_THE_PING)
    assert holds(plain(keeping.run), stored_in_3("keeping-warm/refunds.json"))
    assert len(keeping.pings) == 1
    assert holds(plain(plugin_heartbeat.load("refunds", AFTER_THE_PING)), stored_in_3("heartbeats/refunds.json"))
    assert run_control.is_running("refunds", AFTER_THE_PING)


def test_a_waiting_move_opens_whole_and_is_made(shop):
    assert holds(plain(waiting_move.load("refunds")), stored_in_3("waiting-moves/refunds.json"))
    transcript = shop / "refunds.jsonl"
    advice = quick_advice(transcript, AFTER_THE_PING, load_setup())
    step = waiting_move.advance(advice, ClientState("refunds", str(transcript), prompt="p1"), load_setup())
    assert "Now the refunds." in step.order.action.brief


def test_an_undo_finds_the_session_before_a_clear(shop):
    plan = undo.plan(quick_advice(shop / "refunds.jsonl", AFTER_THE_PING, load_setup()), load_setup())
    assert plan.source == shop / "tax.jsonl"


def test_an_undo_finds_the_conversation_before_a_trim(shop):
    advice = quick_advice(shop / "cart.jsonl", AFTER_THE_PING, load_setup())
    plan = undo.plan(advice, load_setup())
    assert plan.reset.kind == "trim"
    assert plan.earlier.inputs.context > advice.inputs.context


def test_the_copy_that_an_undo_made_is_not_billed_again(shop, command):
    with_the_copy = command("report", "--json").json["totals"]["usd"]
    copy_made_by_the_undo(shop).unlink()
    assert command("report", "--json").json["totals"]["usd"] == with_the_copy > 0


def test_the_not_now_of_an_undo_opens_whole(shop):
    copy = copy_made_by_the_undo(shop)
    choices = user_choices.load(reader.read(copy, load_setup().price_table).session, AFTER_THE_PING)
    assert holds(plain(choices.not_now), stored_in_3(f"hints/{copy.stem}.json")["not_now"])


def test_trimmed_output_stays_while_its_transcript_does(shop):
    transcript = shop / "cart.jsonl"
    (name,) = re.findall(r"now in \S+/-home-dev-shop/(\S+?)\]", transcript.read_text(encoding="utf-8"))
    trimmed_files.delete_unused(shop.parent)
    assert "price_30" in (shop / name).read_text(encoding="utf-8")

    transcript.unlink()
    trimmed_files.delete_unused(shop.parent)
    assert not (shop / name).exists()


def test_figures_with_thinking_open_whole(shop):
    assert holds(plain(client_figures.load("refunds")), stored_in_3("bridge/refunds.json"))


def test_the_readings_of_an_account_open_whole_and_only_for_it(shop, monkeypatch):
    stored = [json.loads(line) for line in plan_limit_log.file().read_bytes().splitlines()]
    assert plan_limit_log.load(COLD) == ()
    # An account is named after its Claude folder's path, and the scratch folder has another path.
    monkeypatch.setattr(plan_limit_log, "account_of", lambda root: stored[0]["account"])
    readings = plain(plan_limit_log.load(COLD))
    assert len(readings) == 2
    assert all(map(holds, readings, stored))


def place_tuned(root, number, settings_name):
    """The settings, the config, and the record of what was set in them, with the scratch home's paths."""
    settings = place(f"{number}/{settings_name}", root / "settings.json")
    config_file = place(f"{number}/config.toml", locations.config_file())
    (record,) = STORED.glob(f"{number}/state/backups/*/tuning.json")
    history = read(record)
    for edit in (edit for applied in history for edit in applied["edits"]):
        edit["file"] = str(config_file if edit["is_config"] else settings)
    write_json(backups.tuning_file(settings), history)
    return settings


@pytest.fixture
def tuned(root):
    return place_tuned(root, "3", "settings-tuned.json")


def test_tune_gives_both_files_their_old_text(tuned, command):
    assert command("tune", "--undo", "--yes").status == 0
    assert tuned.read_bytes() == (STORED / "3/settings.json").read_bytes()
    assert "[trim]" not in locations.config_file().read_text(encoding="utf-8")
    assert load_setup().config.billing == "plan"


def test_tune_takes_its_keys_out_of_settings_that_were_edited_since(tuned, command):
    write_json(tuned, read(tuned) | {"model": "sonnet"})
    assert command("tune", "--undo", "--yes").status == 0
    assert read(tuned) == read(STORED / "3/settings.json") | {"model": "sonnet"}


def test_an_upgrade_keeps_the_state_the_answer_and_what_tune_set(shop, tuned, root, command):
    place("3/plugin-installation.json", plugin_files.folder(root) / "installation.json")
    files.write(plugin_files.folder(root) / "hooks/register.ts", b"// The earlier release.")
    stored = {path: path.read_bytes() for path in locations.state_folder().rglob("*") if path.is_file()}
    before = read(tuned)

    assert command("install", "--yes").status == 0
    assert plugin_files.is_current(root)
    assert {path: path.read_bytes() for path in stored} == stored
    assert read(tuned).keys() == before.keys()
    assert command("uninstall", "--yes").status == 0
    assert read(tuned) == {"model": "opus"} | MY_LINE


def test_a_stopped_mode_a_paused_session_and_an_undo_still_hold():
    restore("4")
    assert "missed the cache" in modes.stop_notices()[0]
    assert (modes.is_paused("tax"), modes.is_paused("cart")) == (True, False)
    assert continuations.replaced() == {"tax": "cart"}


def test_uninstall_tells_the_automatic_setup_from_what_tune_set(root, command):
    settings = place_tuned(root, "4", "settings.json")
    assert command("uninstall", stdin="y\nn\n").status == 0
    assert read(settings) == {"model": "opus"}
    assert load_setup().config == config.Config(billing="api", brake=config.BrakeConfig(turn_usd=5))
