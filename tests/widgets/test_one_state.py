"""What the screen offers and adds up agrees with what can be done and what was spent."""

import json
import re
import time

import pytest
from msgspec.structs import replace
from rich.cells import cell_len

from advisor import words
from advisor.claude.sessions import continuations
from advisor.claude.transcript import raw_rows
from advisor.live.plugin_orders import PluginState
from advisor.moves.registry import MOVES
from advisor.widgets.keys import KEYS
from tests.fake_plugin import FakePlugin, beat
from tests.seat import NARROW, STRIP, WIDE, opened, watching
from tests.support import Driver, advice_of, configure, grow, register, work, write_json

pytestmark = pytest.mark.usefixtures("programs")


def spent(writer):
    return advice_of(writer).spend.measured_usd


def undone(writer, new_session):
    """The session that an undo of the writer's next compaction brings back."""
    restored = new_session("restored")
    for line in writer.path.read_bytes().splitlines(keepends=True):
        with restored.path.open("ab") as file:
            file.write(raw_rows.as_inherited(line, writer.path.stem))
    writer.compact()
    restored.at = writer.at
    continuations.note_undo(writer.path.stem, "restored", writer.at)
    return restored


def cleared(writer, new_session, name, with_brief):
    following = new_session(name, at=writer.at + 10)
    following.command("clear")
    if with_brief:
        brief = {"type": "hook_additional_context", "hookEvent": "SessionStart", "hookName": "SessionStart"}
        following.row("attachment", attachment=brief | {"content": [advice_of(writer).brief.text]})
    following.turn("Go on.", 5_000)
    continuations.note_clear(name, writer.path.stem)
    return following


async def test_after_an_undo_the_conversation_keeps_its_total_and_has_no_twin(writer, new_session, command):
    restored = undone(grow(writer, 150_000), new_session)
    register(restored)
    total = words.usd(spent(writer))
    assert spent(restored) == 0
    assert f"{total} spent" in command("status", restored.path).out
    async with watching(restored) as seat:
        await seat.see(f"{total} spent")
        await seat.press("b")
        await seat.see("1 live session, 0 ended", f"{total} spent")


async def test_the_total_runs_through_handoffs_but_not_through_a_clear(writer, new_session, command):
    second = cleared(grow(writer, 150_000), new_session, "second", with_brief=True)
    third = cleared(second, new_session, "third", with_brief=True)
    fresh = cleared(third, new_session, "fresh", with_brief=False)
    total = spent(writer) + spent(second) + spent(third)
    status = command("status", third.path, "--json").json
    assert (status["spent_usd"], status["conversation_usd"]) == pytest.approx((spent(third), total), abs=1e-5)
    assert command("status", fresh.path, "--json").json["conversation_usd"] == pytest.approx(spent(fresh), abs=1e-5)
    register(fresh)
    async with watching(fresh) as seat:
        await seat.press("b")
        await seat.see("1 live session, 1 ended", f"{words.usd(total)} spent")


def test_an_undone_handoff_is_counted_once(writer, new_session, command):
    second = cleared(grow(writer, 150_000), new_session, "second", with_brief=True)
    continuations.note_undo("second", writer.path.stem, second.at)
    total = command("status", writer.path, "--json").json["conversation_usd"]
    assert total == pytest.approx(spent(writer) + spent(second), abs=1e-5)


async def test_after_an_escape_no_move_is_offered_that_would_be_refused(writer):
    configure('billing = "api"')
    work(writer, 250_000, 1_500)
    beat(writer.path.stem, writer.at, isStopped=True)
    async with watching(writer) as seat:
        await seat.see("TRIM", "After an interruption")
        assert "space" not in seat.text


async def test_a_button_stands_only_under_the_headline_that_it_answers(writer):
    configure('billing = "api"\n[away]\nautomatic = true')
    plugin = FakePlugin(work(writer, 250_000, 1_500))
    plugin.consult()
    async with watching(writer) as seat:
        await seat.see("TRIM", "KEPT WARM")
        (buttons,) = [line for line in seat.text.splitlines() if "▌" in line and "space" in line]
        assert buttons.split() == ["▌", "space", *buttons.split()[2:3], "it", "z", "Not", "now"]


@pytest.mark.parametrize("size", [NARROW, WIDE, STRIP])
async def test_a_long_path_leaves_an_errors_reason_in_sight(new_session, size):
    writer = grow(new_session("a-long-name-" * 12, cwd="/" + "deep/" * 30), 50_000)
    async with watching(writer, size=size) as seat:
        await seat.see("WARM")
        writer.path.unlink()
        reasons = ("No such file", "cannot find", "not found")  # Each system has its own words.
        await seat.until(lambda: any(reason in " ".join(seat.text.split()) for reason in reasons))


async def test_wide_characters_keep_the_columns_straight(new_session):
    sessions = [grow(new_session(name), 50_000) for name in ("first", "second", "third")]
    for slot, (session, title) in enumerate(
        zip(sessions, ("カートの合計を直す" * 5, "数据导出", "Plain"), strict=True)
    ):
        session.title(title)
        register(session, slot)
    async with opened(Driver(sessions[2].path, sessions[2].at).monitor) as seat:
        await seat.see("数据导出", "カート")
        assert len({cell_len(line) for line in seat.text.splitlines() if " min " in line}) == 1
        await seat.press("b")
        await seat.see("0 ended")
        assert len({cell_len(line) for line in seat.text.splitlines() if line.endswith("spent")}) == 1


@pytest.mark.parametrize("entrypoint", ["claude-desktop", "claude-vscode"])
async def test_in_another_host_nothing_is_offered_or_promised_that_it_lacks(writer, entrypoint):
    writer.compact()
    work(writer, 250_000).wait(4_000)
    entry = register(writer)
    write_json(entry, json.loads(entry.read_bytes()) | {"entrypoint": entrypoint})
    beat(writer.path.stem, writer.at)
    advice = advice_of(writer, done=True)
    assert [move.name for move in MOVES if not advice.prices[move].unavailable] == ["continue", "trim", "compact"]
    assert advice.recommendation.move.name == "trim"
    async with watching(writer, size=WIDE) as seat:
        await seat.see("TRIM NOW", "There is no undo")
        assert not re.search("Undo|/resume|r Rewind", seat.text)
        titles = {each.title for each in seat.app.get_system_commands(seat.app.screen)}
        assert not titles & {"Undo", "Rewind", "Wrong path", "Task done", "Do: handoff"}
        await seat.press("question_mark")
        await seat.see("select a move")
        assert "undo" not in seat.text.lower()


async def test_a_button_grows_with_its_label(live):
    live("export", slot=2)
    writer = live()
    async with opened(Driver(writer.path, time.time()).monitor, WIDE) as seat:
        await seat.see("other sessions")
        await seat.press("s")
        await seat.see("+ All 2 live sessions")


async def test_a_toast_keeps_its_last_line_wherever_it_wraps(writer):
    async with opened(Driver(grow(writer, 50_000).path, writer.at).monitor, toasts=True) as seat:
        for length in range(34, 42):
            seat.app.clear_notifications()
            seat.app.notify(f"{'x' * length} {length}.")
            await seat.see(f"{length}.")


async def test_no_line_of_the_keys_help_wraps(writer):
    async with watching(grow(writer, 50_000)) as seat:
        await seat.press("question_mark")
        await seat.see(*(key.tooltip for key in KEYS))


async def test_news_from_the_plugin_is_said_however_full_the_screen_is(writer):
    async with watching(grow(writer, 50_000)) as seat:
        lapsed = PluginState(news="Trim was not made. You interrupted the turn.")
        seat.app.state = replace(seat.app.state, plugin=lapsed)
        await seat.hear("Trim was not made")
