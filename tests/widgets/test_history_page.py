"""The five questions about money, answered from the app alone."""

import re

import pytest

from advisor import words
from advisor.claude.transcript import raw_rows
from advisor.live import history
from advisor.widgets import chart
from tests.seat import MEDIUM, WIDE, opened, watching
from tests.support import Driver, busy_day, configure, grow, load_setup, register, session_of, set_written, write_json

pytestmark = pytest.mark.usefixtures("programs")


def with_one_dear_prompt(writer):
    writer.turn("Rename the helper.", 1_000)
    writer.prompt("Read the whole vendor folder.")
    writer.read("vendor/bundle.js", 90_000)
    writer.reply()
    writer.turn("Fix the typo.", 1_000)
    writer.turn("Commit it.", 1_000)
    return writer


def selected_line(seat):
    return next(line for line in seat.text.splitlines() if "▶" in line)


def history_of(writer):
    return history.of_session(session_of(writer), load_setup().price_table)


async def test_the_dearest_prompt_is_one_key_away_and_can_be_rewound_to(writer):
    async with watching(with_one_dear_prompt(writer), size=MEDIUM) as seat:
        await seat.press("h")
        await seat.see("newest first", words.usd(seat.app.state.advice.spend.measured_usd))
        assert "Commit it." in selected_line(seat)
        await seat.press("s")
        await seat.until(lambda: "vendor folder" in selected_line(seat))
        await seat.press("r")
        await seat.until(lambda: seat.app.clipboard == "/rewind")
        await seat.until(lambda: seat.app.state.advice.target.prompt == "Read the whole vendor folder.")


async def test_the_dearest_tool_result_comes_first(writer):
    async with watching(with_one_dear_prompt(writer), size=MEDIUM) as seat:
        await seat.press("h", "tab")
        await seat.see("Read vendor/bundle.js")
        assert re.search(r"~\$0\.\d\d Read vendor/bundle.js .* 90k", selected_line(seat))


async def test_a_new_prompt_appears_and_the_selection_stays(writer):
    async with watching(with_one_dear_prompt(writer), size=MEDIUM) as seat:
        await seat.press("h", "down")
        writer.turn("Push it.")
        await seat.see("Push it.")
        assert "Fix the typo." in selected_line(seat)


async def test_a_long_list_scrolls_to_its_first_prompt(writer):
    for number in range(200):
        writer.turn(f"Step {number}.")
    async with watching(writer) as seat:
        await seat.press("h", "end")
        await seat.see("Step 1.")
        assert "Step 0." in selected_line(seat)


async def test_an_ended_session_has_its_price_its_command_and_its_history(new_session):
    ended = with_one_dear_prompt(new_session("export"))
    ended.title("Monthly export")
    set_written(ended)
    live = grow(new_session("cart", at=ended.at + 86_400), 40_000)
    register(live)
    spent = words.usd(history_of(ended).usd)
    async with opened(Driver(live.path, live.at).monitor, MEDIUM) as seat:
        await seat.press("b")
        await seat.see("1 ended", "resume $", f"{spent} spent")
        await seat.press("o", "space")
        await seat.until(lambda: "claude --resume export" in seat.app.clipboard)
        await seat.press("enter")
        await seat.see(f"{spent} in 4 prompts", "vendor folder")
        await seat.press("r", "tab")
        await seat.see("Read vendor/bundle.js")


def test_a_session_of_another_claude_folder_is_followed_under_that_folder(writer, tmp_path):
    other_root = tmp_path / "work-account"
    other = grow(type(writer)(other_root / "projects/shop/export.jsonl", writer.at), 60_000)
    entry = register(other, status="busy")
    entry.rename(write_json(other_root / "sessions/1.json", {}).with_name("2.json"))
    configure(f"claude_folders = ['{other_root}']")
    driver = Driver(grow(writer, 40_000).path, other.at)
    driver.monitor.follow(other.path)
    advice = driver.step().advice
    assert advice.session.root == other_root
    assert advice.activity == "working"


async def test_a_large_pane_shows_the_chart_and_the_lists_with_no_key(writer):
    async with watching(with_one_dear_prompt(writer), size=WIDE) as seat:
        await seat.see("what each prompt cost", "dearest prompts", "vendor folder", "what fills the context")


@pytest.mark.parametrize("prompts", [0, 40, 300])
def test_the_chart_fills_any_size_exactly(writer, prompts):
    busy_day(writer)
    for _ in range(prompts):
        writer.turn("Go on.")
    past = history_of(writer)
    for width in (17, 31, 43, 158):
        for height in (6, 9, 21):
            lines = chart.draw(past, width, height, selected=len(past.prompts) - 1)
            assert [line.cell_length for line in lines] == [width] * height


def test_the_chart_marks_a_loss_and_a_reset_and_its_axes_hold_the_largest_figures(writer):
    past = history_of(busy_day(writer))
    text = "\n".join(line.plain for line in chart.draw(past, 80, 14))
    assert chart.LOSS_MARK in text
    assert chart.RESET_MARK in text
    assert words.usd(max(prompt.usd for prompt in past.prompts)) in text
    top_of_axis = int(re.match(r" *(\d+)k", text)[1]) * 1_000
    assert top_of_axis >= max(size for sizes in past.sizes for size in sizes)


def conversation_of(writer, *earlier):
    keeper = history.HistoryKeeper()
    keeper.renew_if_due(session_of(writer), load_setup().price_table, [each.path for each in earlier])
    return keeper.history


def test_after_an_undo_and_a_handoff_the_history_is_one_conversation(writer, new_session):
    writer.turn("Rename the helper.", 9_000)
    before_the_trim = writer.path.read_bytes().splitlines(keepends=True)
    parent = writer.parent
    writer.prune(5_000)
    writer.turn("Left behind.")
    restored = new_session("restored", at=writer.at + 10)
    restored.path.write_bytes(b"".join(raw_rows.as_inherited(line, writer.path.stem) for line in before_the_trim))
    restored.parent = parent
    restored.turn("After the undo.")
    successor = new_session("successor", at=restored.at + 10)
    successor.turn("After the handoff.")

    undone = conversation_of(restored, writer)
    assert [(each.text, bool(each.turn_id)) for each in undone.prompts] == [
        ("Rename the helper.", True),
        ("Left behind.", False),
        ("After the undo.", True),
    ]
    whole = conversation_of(successor, restored, writer)
    assert len(whole.prompts) == len(whole.sizes) == 4 and all(each.usd > 0 for each in whole.prompts)
    assert whole.usd == pytest.approx(sum(session_of(each).ledger.priced_usd for each in (writer, restored, successor)))
