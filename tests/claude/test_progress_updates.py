"""Progress updates are kept wherever replies are, and reasoning never is."""

import pytest

from advisor.trim import trim_edits
from tests.support import advice_of, iso, respond, usage, work
from tests.trimming import add_call, compaction_request

NOTE = "Refunds are counted twice, so I am fixing the join."


def think(writer, text, said_by, display, reply="msg_1"):
    """A reply's thinking row. The display is on the row itself, or only on the request."""
    fields = {"thinkingDisplay": display} if said_by == "row" else {"requestRef": reply}
    if said_by == "request":
        params = {"model": writer.model, "thinking": {"type": "adaptive", "display": display}}
        request = {"id": reply, "querySource": "repl_main_thread", "params": params, "timestamp": iso(writer.at)}
        writer.append({"type": "api-request", **request})
    block = {"type": "thinking", "thinking": text, "signature": "signed"}
    billed = usage(read=writer.context, output=3_000)
    return respond(writer, billed, id=reply, content=[block], stop="tool_use", **fields)["uuid"]


def edits_for(writer):
    choice = advice_of(writer, has_plugin=True).prices.materials.trim
    return trim_edits.prepare(writer.path, choice, compaction_request(writer))


@pytest.fixture
def working(writer):
    work(writer, 60_000).prompt("Why do the totals differ?")
    return writer


@pytest.mark.parametrize("said_by", ["row", "request", "nobody"])
@pytest.mark.parametrize("display", ["updates", "summarized", "omitted"])
def test_only_an_update_reaches_the_brief_and_survives_a_trim(working, said_by, display):
    row = think(working, NOTE, said_by, display)
    add_call(working, "call_1", file_path="totals.sql")
    is_update = display == "updates" and said_by != "nobody"
    assert (NOTE in advice_of(working).brief.text) == is_update
    edits = edits_for(working)
    assert row in edits.dropped_rows
    assert edits.updates == ({row: NOTE} if is_update else {})


def test_each_reply_goes_by_its_own_request(working):
    think(working, "An update.", "request", "updates", "msg_1")
    working.prompt("And the tax?")
    think(working, "Private reasoning.", "request", "summarized", "msg_2")
    brief = advice_of(working).brief.text
    assert "An update." in brief and "Private reasoning." not in brief
    assert list(edits_for(working).updates.values()) == ["An update."]


def test_the_updates_of_one_reply_all_go_before_its_first_call(working):
    first = think(working, "First.", "row", "updates")
    add_call(working, "call_1", file_path="a.sql")
    think(working, "Second.", "row", "updates")
    add_call(working, "call_2", file_path="b.sql")
    assert edits_for(working).updates == {first: "First.\n\nSecond."}


@pytest.mark.parametrize(("display", "removed"), [("updates", 1_000), ("summarized", 3_000)])
def test_a_trim_is_not_credited_with_the_updates_that_it_keeps(working, display, removed):
    before = advice_of(working, has_plugin=True).prices.materials.trim.thinking_tokens
    think(working, "x" * 4_600, "row", display)
    working.context += 3_000
    working.reply()
    after = advice_of(working, has_plugin=True).prices.materials.trim.thinking_tokens
    assert after - before == pytest.approx(removed, abs=250)


def test_a_secret_in_an_update_is_masked(working):
    think(working, "I will use sk-ant-api03-abcdefghijklmnopqrstuvwx now.", "row", "updates")
    brief = advice_of(working).brief.text
    assert "I will use" in brief and "abcdefgh" not in brief
