import json
import re

import pytest

from advisor.claude.transcript import tail
from advisor.session import reader
from advisor.usage import Tokens
from tests.links import link
from tests.support import START, advice_of, busy_day, grow, iso, load_setup, respond, session_of, usage


def reading(writer):
    return reader.read(writer.path, load_setup().price_table)


def test_spend_includes_subagents_and_logged_compactions(writer):
    before = advice_of(grow(writer, 100_000)).spend.measured_usd
    writer.subagent(Tokens(write_5m=100_000, output=1_000))
    bill = writer.compact()
    summary = (bill.read * 0.2 + bill.write_5m * 5 + 1_600 * 4 + 6_000 * 20) / 1e6
    assert advice_of(writer).spend.measured_usd == pytest.approx(before + 0.52 + summary)


def test_rewound_turns_are_spend_but_not_context(writer):
    writer.turn("Keep this request.", 10_000)
    writer.turn("Drop this request.", 50_000)
    before = advice_of(writer).spend.measured_usd
    writer.rewind()
    writer.turn("Another way.")
    advice = advice_of(writer)
    assert advice.spend.measured_usd > before
    assert advice.inputs.context == writer.context < 45_000
    assert [each.prompt for each in advice.targets] == ["Keep this request.", "Another way."]
    assert "Drop this" not in advice.brief.text


def test_a_branch_is_not_charged_for_its_parent(writer):
    writer.prompt("Go.")
    respond(writer, usage(write=100_000), forkedFrom={"sessionId": "parent"})
    respond(writer, usage(read=100_000), id="msg_2")
    assert advice_of(writer).spend.measured_usd == pytest.approx(0.02)


def test_subagents_nested_in_old_progress_rows_are_spend(writer):
    before = advice_of(grow(writer, 40_000))
    message = {"id": "msg_nested", "model": "claude-haiku-4-5", "usage": usage(uncached=10_000)}
    writer.row("progress", data={"message": {"type": "assistant", "message": message}})
    after = advice_of(writer)
    assert after.spend.measured_usd == pytest.approx(before.spend.measured_usd + 0.01)
    assert after.inputs.context == before.inputs.context


def test_a_prompt_with_no_request_does_not_warm_the_cache(writer):
    grow(writer, 60_000).wait(4_000)
    writer.prompt("Never sent.")
    assert advice_of(writer).inputs.cache.state == "cold"


@pytest.mark.parametrize(("source", "moves"), [("repl_main_thread", True), ("agent:explore", False)])
def test_a_request_in_flight_restarts_the_clock_if_it_is_the_main_threads(writer, source, moves):
    earlier = grow(writer, 60_000).touched
    writer.wait(1_000)
    writer.prompt("Go.")
    marks = [{"value": {"ttl": "1h"}}]
    sent = {"id": "r1", "querySource": source, "params": {"model": writer.model}, "cacheControl": marks}
    writer.append({"type": "api-request", "timestamp": iso(writer.at), **sent})
    assert advice_of(writer).inputs.cache.expires_at == (writer.at if moves else earlier) + 3600


def test_a_half_written_line_is_read_once_it_is_whole(writer):
    writer.turn("One.")
    writer.turn("Two.")
    data = writer.path.read_bytes()
    writer.path.write_bytes(data[:-50])
    read = reading(writer)
    assert (len(read.session.meter.requests), read.skipped_lines) == (1, 0)
    with writer.path.open("ab") as file:
        file.write(data[-50:-1])  # a last line needs no newline
    read.poll()
    assert (len(read.session.meter.requests), read.skipped_lines) == (2, 0)


@pytest.mark.parametrize("how", ["truncated", "rewritten", "replaced"])
def test_another_file_at_the_same_path_is_read_afresh(writer, new_session, how):
    read = reading(grow(writer, 70_000))
    other = grow(new_session("other"), 40_000 if how == "truncated" else 120_000)
    if how == "replaced":
        other.path.replace(writer.path)
    else:
        writer.path.write_bytes(other.path.read_bytes())
    read.poll()
    assert read.session.meter.reading().prefix.context == other.context
    assert read.session.ledger.priced_usd == session_of(writer).ledger.priced_usd


@pytest.mark.parametrize(
    "line",
    [b"{broken", b"[1, 2]", b"\x00\x00\x00", b'{"type":"assistant","message":{"usage":"lots"}}', b"[" * 100_000],
    ids=["cut", "array", "zeros", "wrong type", "nested"],
)
def test_corrupt_lines_are_skipped_and_counted(writer, line):
    writer.turn("One.")
    with writer.path.open("ab") as file:
        file.write(line + b"\n")
    writer.turn("Two.")
    advice = advice_of(writer)
    assert advice.inputs.context == writer.context
    assert advice.problems == ("1 unreadable line skipped; totals may be low",)


def test_spend_is_unknown_where_no_response_could_be_read(writer):
    writer.prompt("One.")
    writer.row("assistant", message={"usage": "lots"})
    assert advice_of(writer).spend.measured_usd is None


def test_unknown_rows_and_fields_are_no_problem(writer):
    writer.turn("One.")
    writer.append({"type": "hologram", "message": 7, "uuid": []})
    respond(writer, usage(read=31_000, novelty={"a": 1}), id="msg_2", colour="red")
    advice = advice_of(writer)
    assert (advice.problems, advice.inputs.context) == ((), 31_000)


def test_a_line_over_the_limit_is_skipped_by_name(writer, monkeypatch):
    monkeypatch.setattr(tail, "MAX_LINE_BYTES", 10_000)
    writer.turn("One.")
    writer.prompt("x" * 35_000)
    writer.reply()
    advice = advice_of(writer)
    assert "1 over the 32 MB limit" in advice.problems[0]
    assert advice.inputs.context == writer.context


def test_escape_codes_and_lone_surrogates_never_reach_the_terminal(writer, command):
    writer.title("Red \x1b[31mtitle\x1b]0;owned\x07 \ud83d\u202e!")
    writer.turn("Fix \x1b[2Jthe \udc00 [/bold] thing, and never \x07 ring.")
    assert advice_of(writer).skipped_lines == 0
    for arguments in (["status"], ["handoff"], ["report"]):
        out = command(*arguments, writer.path).out
        assert out and not set(out) & set("\x1b\x07\u202e") and "owned" not in out


def test_an_unreadable_subagent_makes_spend_unknown_not_low(writer):
    writer.turn("One.")
    folder = writer.path.with_suffix("") / "subagents"
    folder.mkdir(parents=True)
    link(folder / "agent-a.jsonl", folder / "agent-a.jsonl")
    advice = advice_of(writer)
    assert advice.spend.measured_usd is None
    assert advice.problems[0].startswith("Spend is unknown: cannot read")


VARIANTS = {
    "counts with a point": lambda data: re.sub(rb'(_tokens":\d+)', rb"\1.0", data),
    "counts as text": lambda data: re.sub(rb'_tokens":(\d+)', rb'_tokens":"\1"', data),
    "BOM": lambda data: b"\xef\xbb\xbf" + data,
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    "no last newline": lambda data: data.rstrip(),
    "offset for Z": lambda data: data.replace(b'.000Z"', b'+00:00"'),
    "no zone": lambda data: data.replace(b'.000Z"', b'"'),
    "reformatted": lambda data: "".join(
        json.dumps(json.loads(line), sort_keys=True, ensure_ascii=False) + "\n" for line in data.splitlines()
    ).encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_transcript_saved_another_way_gives_the_same_status(writer, command, variant):
    arguments = ("status", busy_day(writer).path, "--json", "--now", iso(writer.at))
    clean = command(*arguments).json
    writer.path.write_bytes(VARIANTS[variant](writer.path.read_bytes()))
    assert command(*arguments).json == clean


@pytest.mark.parametrize("name", ["status", "handoff", "audit", "report"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"name,total\nshop,3\n", "is not a transcript"),
        (b'{"type": "Feature"}\n', "is not a transcript"),
        ('{"type":"user"}\n'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_wrong_file_gets_one_line_and_a_failure(command, tmp_path, name, content, cause):
    path = tmp_path / "wrong.jsonl"
    if content:
        path.write_bytes(content)
    ran = command(name, path)
    assert (ran.status, ran.out, ran.err.count("\n")) == (1, "", 1)
    assert cause in ran.err


def test_now_shows_the_session_as_it_stood(writer, command):
    writer.turn("One.", 10_000)
    then, context, spent = writer.at, writer.context, advice_of(writer).spend.measured_usd
    writer.wait(10)
    grow(writer, 90_000).subagent(Tokens(input=50_000))
    status = command("status", "--json", "--now", iso(then)).json
    assert (status["context"]["tokens"], status["spent_usd"]) == (context, pytest.approx(spent, abs=1e-6))


@pytest.mark.parametrize("turns_before", [0, 1], ids=["at the start of a fork", "in the middle"])
def test_now_reads_past_a_queued_prompt_that_is_dated_after_the_rows_that_follow(writer, command, turns_before):
    for _ in range(turns_before):
        writer.turn("Earlier.")
    queued = {"type": "queue-operation", "operation": "enqueue", "content": "Much later."}
    writer.append(queued | {"timestamp": iso(writer.at + 5_000)})
    writer.turn("Copied from the parent.", 10_000)
    status = command("status", "--json", "--now", iso(writer.at)).json
    assert (status["cache"]["state"], status["context"]["tokens"]) == ("warm", writer.context)


def test_a_transcript_dated_in_the_future_is_not_called_warm(writer, command):
    writer.turn("One.")
    cache = advice_of(writer, after=START - writer.at - 7_200).inputs.cache
    assert cache.state == "unknown" and "clock" in cache.reason


def test_contents_add_up_to_the_measured_context(writer):
    writer.prompt("Read both.")
    writer.read("big.py", 40_000)
    writer.read("small.py", 5_000)
    writer.read("big.py", 40_000)
    writer.reply()
    contents = advice_of(writer).facts.contents
    assert contents.total == writer.context
    assert dict(contents.by_kind)["tool results"] == pytest.approx(85_000, rel=0.01)
    assert contents.stale_tokens == pytest.approx(40_000, rel=0.01)


def test_contents_follow_usage_not_characters(writer):
    writer.prompt("Read it.")
    writer.read("dense.txt", 10_000)
    writer.context += 7_000  # this text takes more tokens than its length suggests
    writer.reply()
    assert advice_of(writer).facts.contents.items[0].size == pytest.approx(17_000, rel=0.01)


def test_a_model_switch_after_an_interrupted_request_is_cold(writer):
    grow(writer, 200_000).prompt("Do more.")
    sent = {
        "id": "r1",
        "timestamp": iso(writer.at),
        "querySource": "repl_main_thread",
        "params": {"model": writer.model},
    }
    writer.append({"type": "api-request", **sent})
    writer.row("user", message={"content": [{"type": "text", "text": "[Request interrupted by user]"}]})
    writer.command("model", "Set model to Opus 4.6")
    inputs = advice_of(writer).inputs
    assert (inputs.reading.model, inputs.cache.state) == ("claude-opus-4-6", "cold")


def test_an_unreadable_folder_of_subagents_makes_spend_unknown(writer, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", path)

    grow(writer, 60_000).subagent(Tokens(0, 900_000, 0, 3, 4_000))
    monkeypatch.setattr("os.scandir", denied)
    read = reader.read(writer.path, load_setup().price_table)
    assert not read.spend_is_known
    assert "Permission denied" in read.problems[0]


def test_subagents_beside_their_parent_are_its_spend_and_no_others(new_session, command):
    writers = [grow(new_session(name, version="2.0.76"), 60_000) for name in ("ours", "other")]
    for writer in writers:
        writer.subagent(Tokens(0, 90_000, 0, 3, 4_000))
    expected = advice_of(writers[0]).spend.measured_usd
    for writer in writers:
        (writer.path.with_suffix("") / "subagents/agent-a1.jsonl").rename(
            writer.path.with_name(f"agent-{writer.path.name}")
        )
    assert advice_of(writers[0]).spend.measured_usd == pytest.approx(expected)
    assert command("report", "--json").json["totals"]["usd"] == pytest.approx(2 * expected, abs=1e-5)


def test_a_secret_in_the_first_prompt_is_not_the_title(writer):
    writer.turn("Deploy with sk-ant-api03-AbCdEf0123456789AbCdEf now")
    assert advice_of(writer).session.title == "Deploy with [secret] now"


@pytest.mark.parametrize("carrier", ["paste", "hook", "several hooks"])
def test_a_session_that_starts_from_a_brief_keeps_the_title(writer, new_session, command, carrier):
    writer.title("Cart totals")
    writer.turn("Fix the rounding.")
    brief = command("handoff", writer.path).out
    successor = new_session("successor", at=writer.at)
    if carrier == "paste":
        successor.turn(brief)
    else:
        parts = [brief]
        if carrier == "several hooks":
            parts = ["(Handoff brief, part 2 of 2)\nThe rest.", f"(Handoff brief, part 1 of 2)\n{brief}"]
        successor.row("attachment", attachment={"type": "hook_additional_context", "content": parts})
    successor.turn("Go on.")
    successor.title("Going on")
    assert session_of(successor).title == "Cart totals"
