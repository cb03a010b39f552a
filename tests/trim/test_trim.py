"""What a trim chooses, the edits and files that it makes, and when it is made."""

import errno
import json
import re
import sys
import time
from pathlib import Path

import msgspec
import pytest

from advisor.brief import user_words
from advisor.brief.user_words import UserWords
from advisor.errors import AdvisorError
from advisor.moves.actions import TRIM_INSTRUCTIONS
from advisor.plugin_link import mailbox, respond
from advisor.plugin_link.protocol import PROTOCOL, CompactionRequest
from advisor.trim import trim_edits, trimmed_files
from advisor.trim.trim_choice import TrimChoice
from tests.fake_plugin import FakePlugin, beat
from tests.support import advice_of, claude_root, configure, grow, move_of, work
from tests.trimming import STYLES, THINKING, add_call, add_reply_row, attach, compaction_request, rewrite

OUTPUT = "line one\nline twö 数\n"
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
RULE = "Never change the public schema."
COLD = 4_000  # seconds


def choice_of(writer):
    return advice_of(writer, has_plugin=True).prices.materials.trim


def age(writer):
    """Adds enough work that nothing before it counts as the newest."""
    writer.reply()
    writer.turn("Now the next file.", 12_000)


def edits_for(writer, results=(), inputs=()):
    choice = TrimChoice(frozenset(results), frozenset(inputs))
    return trim_edits.prepare(writer.path, choice, compaction_request(writer))


def file_of(stub):
    return Path(re.search(r"now in (.+\.txt)\]", stub)[1])


def add_read(writer, call_id, content=OUTPUT, *other_blocks):
    add_call(writer, call_id, reply=f"reply of {call_id}", file_path="a.py")
    result = {"type": "tool_result", "tool_use_id": call_id, "content": content}
    return writer.row("user", message={"role": "user", "content": [result, *other_blocks]})


def compact(writer, cause, is_automatic=False):
    """The program's response when the plugin reports a compaction."""
    request = {
        "protocol": PROTOCOL,
        "trigger": "compaction",
        "state": {"session": writer.path.stem, "transcript": str(writer.path)},
        "compaction": compaction_request(writer, cause, is_automatic),
    }
    return respond.respond(claude_root(), msgspec.json.encode(request), writer.at)


def set_automatic(value):
    configure(f"billing = 'api'\n[trim]\nautomatic = '{value}'")


def fill_disk(monkeypatch, folder):
    """From now on, no file in that folder can be completed."""
    replace = Path.replace

    def fail_in_folder(draft, target):
        if folder in draft.parents:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", fail_in_folder)


# The choice


@pytest.mark.parametrize(
    ("tool", "arguments", "tokens", "moves"),
    [
        ("Read", {"file_path": "/shop/cart.py"}, 3_000, True),
        ("Bash", {"command": "pytest"}, 3_000, True),
        ("Grep", {"pattern": "total"}, 3_000, True),
        ("mcp__tracker__list", {}, 3_000, True),
        ("Read", {"file_path": "/shop/cart.py"}, 100, False),
        ("Read", {"file_path": "/shop/CLAUDE.md"}, 3_000, False),
        ("Read", {"file_path": "C:\\shop\\.claude\\rules\\sql.md"}, 3_000, False),
        ("Read", {"file_path": "/home/dev/.claude/plans/cart.md"}, 3_000, False),
        ("Read", {"file_path": "/shop/checklist.md"}, 1_000, False),
        ("Read", {"file_path": "/shop/manual.md"}, 3_000, True),
        ("mcp__chat__ask_user", {}, 3_000, False),
        ("Skill", {"skill": "tidy"}, 3_000, False),
        ("Agent", {"description": "Find gaps", "prompt": "Look."}, 3_000, False),
        ("AskUserQuestion", {"questions": []}, 3_000, False),
        ("ExitPlanMode", {"plan": "Round once."}, 3_000, False),
        ("ToolOfTheFuture", {}, 3_000, False),
    ],
)
def test_only_large_plain_output_is_chosen(writer, tool, arguments, tokens, moves):
    writer.prompt(RULE)
    call_id = writer.call(tool, arguments)
    writer.result(call_id, tokens=tokens)
    age(writer)
    assert choice_of(writer).results == ({call_id} if moves else set())


def test_the_newest_work_stays(writer):
    writer.prompt(RULE)
    calls = []
    for number in range(5):
        calls.append(writer.call("Read", {"file_path": f"{number}.py"}))
        writer.result(calls[-1], tokens=4_000)
    writer.reply()
    assert choice_of(writer).results == set(calls[:2])


def test_a_long_input_is_chosen_and_a_short_one_is_not(writer):
    writer.prompt(RULE)
    long_write = writer.call("Write", {"file_path": "a.py", "content": "x" * 5_000}, output=2_200)
    writer.result(long_write)
    writer.run("ls")
    age(writer)
    assert choice_of(writer).inputs == {long_write}


def test_output_that_carries_the_users_words_is_not_chosen(writer):
    writer.prompt(RULE)
    writer.read("a.py", 3_000)
    attach(writer, "queued_command", prompt="Use decimals.")
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    writer.result(writer.call("Bash", {"command": "make"}), refusal + "Not that way. " * 200, failed=True)
    age(writer)
    assert choice_of(writer).results == set()


# The edits


@pytest.mark.parametrize("style", STYLES)
def test_output_moves_to_a_file_and_thinking_is_dropped(writer, style):
    writer.prompt(RULE)
    thinking = add_reply_row(writer, THINKING)
    add_read(writer, "old")
    add_read(writer, "new")
    rewrite(writer.path, style)
    before = writer.path.read_bytes()

    edits = edits_for(writer, results=["old"])
    assert (edits.dropped_rows, list(edits.results), edits.inputs) == ([thinking], ["old"], {})
    assert file_of(edits.results["old"]).read_bytes() == OUTPUT.encode()
    assert writer.path.read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "rendered", "moves"),
    [
        ("queued_command", False, False),
        ("nested_memory", True, False),
        ("nested_memory", False, False),
        ("hook_additional_context", False, False),
        ("plan_mode_exit", False, False),
        ("attachment_of_the_future", True, False),
        ("task_reminder", True, True),
        ("hook_success", False, True),
    ],
)
def test_a_row_stays_whole_if_something_that_matters_hangs_on_it(writer, kind, rendered, moves):
    add_read(writer, "holder")
    attach(writer, "total_tokens_reminder")
    attach(writer, kind, rendered)
    add_read(writer, "other")
    assert ("holder" in edits_for(writer, results=["holder", "other"]).results) is moves


def test_an_attachment_holds_both_its_parent_and_the_row_before_it(writer):
    parent = add_read(writer, "parent")
    add_read(writer, "before")
    writer.parent = parent["uuid"]
    attach(writer, "queued_command", prompt="Use decimals.")
    add_read(writer, "other")
    assert list(edits_for(writer, results=["parent", "before", "other"]).results) == ["other"]


def test_a_row_that_holds_more_than_plain_output_stays_whole(writer):
    add_read(writer, "note", OUTPUT, {"type": "text", "text": "Yes, but keep the old name."})
    add_read(writer, "image", [{"type": "text", "text": OUTPUT}, IMAGE])
    add_read(writer, "skill")
    writer.row("user", message={"content": "The text of a skill."}, isMeta=True)
    add_read(writer, "parts", [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}])
    edits = edits_for(writer, results=["note", "image", "skill", "parts"])
    assert list(edits.results) == ["parts"]
    assert file_of(edits.results["parts"]).read_text() == "one\ntwo"


def test_a_row_before_an_unreadable_line_stays_whole(writer):
    add_read(writer, "other")
    add_read(writer, "holder")
    request = compaction_request(writer)
    with writer.path.open("a") as file:
        file.write('{"type":"attachment","attachment":{"type":"queued_com\n')
    edits = trim_edits.prepare(writer.path, TrimChoice(frozenset(["holder", "other"])), request)
    assert list(edits.results) == ["other"]


def test_thinking_stays_if_words_would_go_with_it(writer):
    plain = add_reply_row(writer, THINKING)
    add_reply_row(writer, THINKING, {"type": "text", "text": "The cause is rounding."})
    add_reply_row(writer, THINKING)
    attach(writer, "queued_command", prompt="Use decimals.")
    assert edits_for(writer).dropped_rows == [plain]


def test_a_moved_input_leaves_a_call_that_no_tool_accepts(writer):
    add_reply_row(writer, THINKING)
    rows = [add_call(writer, "edit", "Edit", file_path="a.py", old_string="float", new_string="Decimal")]
    writer.result("edit")
    rows.append(add_call(writer, "run", "Bash", command="pytest -q\necho done", description="Test"))
    rows.append(add_call(writer, "read", file_path="b.py"))

    edits = edits_for(writer, inputs=["edit", "run"])
    assert edits.merged_replies == [rows]
    assert {call: set(arguments) for call, arguments in edits.inputs.items()} == {
        "edit": {"file_path", "trimmed"},
        "run": {"description", "trimmed"},
    }
    assert re.findall("float|Decimal", file_of(edits.inputs["edit"]["trimmed"]).read_text()) == ["float", "Decimal"]
    assert file_of(edits.inputs["run"]["trimmed"]).read_text() == "pytest -q\necho done"


def test_a_reply_is_not_rebuilt_if_one_of_its_rows_must_stay(writer):
    add_call(writer, "write", "Write", file_path="a.py", content=OUTPUT)
    add_reply_row(writer, {"type": "server_tool_use", "id": "search"})
    add_call(writer, "held", "Write", reply="msg_2", file_path="b.py", content=OUTPUT)
    attach(writer, "queued_command", prompt="Use decimals.")
    with pytest.raises(AdvisorError):
        edits_for(writer, inputs=["write", "held"])


def test_replies_that_share_an_id_are_not_merged_across_a_prompt(writer):
    first = add_call(writer, "write", "Write", file_path="a.py", content=OUTPUT)
    writer.result("write")
    writer.prompt("Now the tests.")
    add_call(writer, "read", file_path="b.py")
    assert edits_for(writer, inputs=["write"]).merged_replies == [[first]]


def test_the_plugins_guard_knows_every_stub(writer):
    source = (Path(trim_edits.__file__).parents[1] / "plugin/hooks/trim/stub-guard.ts").read_text("utf-8")
    guarded = re.compile(re.search(r"const STUB = /(.+)/;", source)[1])
    add_read(writer, "one line", "x")
    add_read(writer, "many lines", "x\n" * 2_000)
    add_call(writer, "edit", "Edit", old_string="a", new_string="b")
    edits = edits_for(writer, results=["one line", "many lines"], inputs=["edit"])
    stubs = [*edits.results.values(), edits.inputs["edit"]["trimmed"]]
    assert [bool(guarded.match(stub)) for stub in stubs] == [True, True, True]


def test_nothing_is_trimmed_while_the_transcript_lacks_a_blank_row(writer, monkeypatch):
    monkeypatch.setattr(trim_edits, "_WAIT_FOR_ROWS_SECONDS", 0)
    add_read(writer, "old")
    request = CompactionRequest("trim", False, [*compaction_request(writer).rows, "late"], ["late"])
    with pytest.raises(AdvisorError):
        trim_edits.prepare(writer.path, TrimChoice(frozenset(["old"])), request)


def test_a_second_trim_leaves_the_first_ones_stubs_and_files(writer):
    work(writer, 80_000)
    first = compact(writer, "trim").trim.results
    stub = next(iter(first.values()))
    saved = file_of(stub).read_bytes()
    writer.prune(3_000, stub=stub)
    work(writer, 90_000, step=5_000)

    second = compact(writer, "trim").trim.results
    assert second and not set(second) & set(first)
    assert file_of(stub).read_bytes() == saved


# The files


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
def test_moved_text_is_private(writer):
    path = trimmed_files.save(writer.path, OUTPUT)
    assert [each.stat().st_mode & 0o077 for each in (path, path.parent, path.parent.parent)] == [0, 0, 0]


def test_a_file_that_reads_back_wrong_stops_the_trim(writer, monkeypatch):
    monkeypatch.setattr(trimmed_files, "_write", lambda path, data: path.write_bytes(data[:-1]))
    with pytest.raises(AdvisorError):
        trimmed_files.save(writer.path, OUTPUT)


def test_files_stay_as_long_as_their_transcript_even_if_it_moves(writer, root):
    path = trimmed_files.save(writer.path, OUTPUT)
    (root / "projects/worktree").mkdir()
    moved = writer.path.replace(root / "projects/worktree" / writer.path.name)
    trimmed_files.delete_unused(root / "projects")
    assert path.exists()
    moved.unlink()
    trimmed_files.delete_unused(root / "projects")
    assert not path.parent.exists()


@pytest.mark.parametrize("separator", ["/", "\\"])
def test_files_stay_as_long_as_a_branch_points_to_them(writer, new_session, root, separator):
    path = trimmed_files.save(writer.path, OUTPUT)
    new_session("empty")
    new_session("unrelated").turn("Hello.")
    branch = new_session("branch", cwd="/elsewhere")
    add_read(branch, "old", f"[Trimmed: 2 lines of output, now in {separator.join(path.parts)}]")
    writer.path.unlink()
    trimmed_files.delete_unused(root / "projects")
    assert path.exists()
    branch.path.unlink()
    trimmed_files.delete_unused(root / "projects")
    assert not path.exists()


def test_a_new_session_deletes_unused_files(writer, new_session):
    path = trimmed_files.save(writer.path, OUTPUT)
    writer.path.unlink()
    starting = new_session("starting")
    starting.path.unlink()
    FakePlugin(starting).ask()
    assert not path.exists()


# Compactions


@pytest.mark.parametrize("automatic", ["off", "cold", "always"])
@pytest.mark.parametrize(
    ("cause", "is_automatic", "outcomes"),
    [
        ("trim", False, {"off": "trim", "cold": "trim", "always": "trim"}),
        ("trim", True, {"off": "trim", "cold": "trim", "always": "trim"}),
        ("compact", False, {"off": "words", "cold": "words", "always": "words"}),
        ("client", False, {"off": "nothing", "cold": "words", "always": "words"}),
        ("client", True, {"off": "nothing", "cold": "words", "always": "trim"}),
    ],
)
def test_what_a_compaction_becomes(writer, cause, is_automatic, outcomes, automatic):
    set_automatic(automatic)
    response = compact(work(writer, 150_000, prompt=RULE), cause, is_automatic)
    outcome = outcomes[automatic]
    assert bool(response.trim and response.text) is (outcome == "trim")
    assert (RULE in (response.appendix or "")) is (outcome == "words")
    # An ordered trim is recorded by the plugin's answer.
    assert len(mailbox.answers_of(writer.path.stem)) == int(outcome == "trim" and is_automatic)


@pytest.mark.parametrize(
    ("automatic", "idle", "trims"), [("cold", COLD, True), ("cold", 0, False), ("off", COLD, False)]
)
def test_an_automatic_trim_checks_again_that_it_is_due(writer, automatic, idle, trims):
    set_automatic(automatic)
    work(writer, 150_000).wait(idle)
    response = compact(writer, "automatic trim", is_automatic=True)
    assert (bool(response.trim), response.appendix) == (trims, None)


@pytest.mark.parametrize(("automatic", "skips"), [("off", False), ("cold", True), ("always", True)])
def test_no_summary_is_prepared_in_a_pause_that_a_trim_will_end(writer, automatic, skips):
    set_automatic(automatic)
    assert compact(work(writer, 250_000), "in advance", is_automatic=False).skips_summary is skips


@pytest.mark.parametrize("cause", ["trim", "automatic trim", "client"])
def test_a_full_disk_gives_no_edits(writer, monkeypatch, cause):
    set_automatic("always")
    work(writer, 150_000).wait(COLD)
    fill_disk(monkeypatch, writer.path.parent)
    response = compact(writer, cause, is_automatic=cause != "trim")
    assert response.trim is None
    assert ("No space left" in (response.text or "")) is (cause != "client")
    assert bool(response.appendix) is (cause == "client")
    assert list(writer.path.parent.glob("trimmed/*/*")) == []


def test_a_trim_with_nothing_to_move_says_so(writer):
    writer.turn(RULE)
    response = compact(writer, "trim")
    assert (response.trim, response.appendix, bool(response.text)) == (None, None, True)


def test_the_summary_runs_where_a_trim_leaves_too_little_room(writer, monkeypatch):
    set_automatic("always")
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "200000")
    writer.turn("A pasted log. " * 18_000)
    work(writer, 165_000)
    assert compact(writer, "client", is_automatic=True).trim is None
    assert compact(writer, "trim").trim


def test_the_summary_runs_where_the_context_filled_again_at_once(writer):
    set_automatic("always")
    work(writer, 80_000).prune(3_000)
    writer.prompt("Go on.")
    writer.read("huge.py", 60_000)
    writer.read("large.py", 12_000)
    writer.reply()
    assert compact(writer, "client", is_automatic=True).trim is None
    assert compact(writer, "trim").trim


# The user's words


def test_the_users_words_include_those_from_mid_turn_and_from_before_a_summary(writer):
    writer.turn(RULE, 30_000, reply="A reply of Claude's.")
    writer.compact()
    writer.prompt("Now the tests.")
    writer.read("a.py")
    attach(writer, "queued_command", prompt="Use decimals.")
    attach(writer, "nested_memory", path="/shop/.claude/rules/sql.md")
    writer.reply()
    appendix = compact(writer, "compact").appendix
    assert re.findall("User: (.*)", appendix) == [RULE, "Now the tests.", "Use decimals."]
    assert "sql.md" in appendix
    assert "A reply" not in appendix


def test_the_longest_message_is_cut_first():
    text = UserWords((RULE, "start " + "x" * 50_000 + " end", "Use decimals.")).text
    assert len(text) < user_words.BUDGET_CHARS + 500
    assert all(part in text for part in (RULE, "start x", "x end", "Use decimals."))


def test_of_too_many_messages_the_first_and_the_newest_stay():
    messages = tuple(f"Message {number}. " + "word " * 40 for number in range(200))
    text = UserWords(messages).text
    left_out = int(re.search(r"\[(\d+) messages left out\]", text)[1])
    assert re.findall("User: (.*)", text) == [messages[0], *messages[left_out + 1 :]]
    assert len(text) < user_words.BUDGET_CHARS + 500


# When it is made


def test_a_trim_leads_on_a_cold_cache_only_with_the_plugin(writer):
    work(writer, 200_000)
    assert move_of(writer, COLD, has_plugin=True) == "trim"
    assert move_of(writer, COLD) != "trim"


@pytest.mark.parametrize(
    ("automatic", "idle", "before_prompt", "in_turn"),
    [
        ("off", COLD, False, False),
        ("cold", COLD, True, True),
        ("cold", 0, False, False),
        ("always", COLD, True, True),
        ("always", 0, False, True),
    ],
)
def test_when_a_trim_comes_unasked(writer, automatic, idle, before_prompt, in_turn):
    set_automatic(automatic)
    work(writer, 300_000).wait(idle)
    client = FakePlugin(writer)
    assert client.ask("prompt")["trimsFirst"] is before_prompt
    assert client.ask("step")["trimsFirst"] is in_turn


def test_a_small_trim_does_not_come_unasked(writer):
    set_automatic("always")
    work(writer, 55_000).wait(COLD)
    assert FakePlugin(writer).ask("prompt")["trimsFirst"] is False


def before_compaction(command, writer, instructions):
    given = {
        "session_id": writer.path.stem,
        "transcript_path": str(writer.path),
        "hook_event_name": "PreCompact",
        "trigger": "manual",
        "custom_instructions": instructions,
    }
    return command("hook", stdin=json.dumps(given))


@pytest.mark.parametrize("has_plugin", [True, False])
def test_the_guard_names_a_trim_only_with_the_plugin(new_session, command, has_plugin):
    writer = grow(new_session(at=time.time() - 2 * COLD), 300_000)
    if has_plugin:
        beat(writer.path.stem)
    assert ("A trim costs $" in before_compaction(command, writer, "").json["reason"]) is has_plugin


def test_a_trim_that_no_plugin_answered_never_becomes_a_summary(live, command):
    configure("[guard]\ncompact = false")
    writer = live()
    assert before_compaction(command, writer, "Keep the plan.").out == ""
    for _ in range(2):
        assert before_compaction(command, writer, TRIM_INSTRUCTIONS).json["decision"] == "block"
