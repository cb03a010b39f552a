"""Whatever the user typed reaches the brief, and nothing else is given as theirs."""

import pytest

from scripts import user_words
from tests.support import advice_of, session_of

FIRST = "Speed up the photo importer."
NOTE = "Leave the originals where they are."


def brief_of(writer):
    return advice_of(writer).brief.text


def returns(writer, tool, output="ok", beside=(), failed=False, **fields):
    result = {"type": "tool_result", "tool_use_id": writer.call(tool, {}), "content": output, "is_error": failed}
    texts = [{"type": "text", "text": text} for text in beside]
    writer.row("user", message={"content": [result, *texts]}, **fields)


@pytest.mark.parametrize("tool", ["Edit", "Bash", "ExitPlanMode", "mcp__albums__list"])
@pytest.mark.parametrize("failed", [False, True])
def test_a_note_typed_while_approving_is_kept(writer, tool, failed):
    writer.prompt(FIRST)
    returns(writer, tool, beside=[NOTE], failed=failed)
    assert f"=== User approved a tool call, saying ===\n{NOTE}\n" in brief_of(writer)


def test_the_clients_text_beside_a_result_is_not_a_note(writer):
    writer.prompt(FIRST)
    returns(writer, "ToolSearch", beside=["HIDDEN"])
    returns(writer, "FindTools", [{"type": "tool_reference"}], beside=["HIDDEN"])
    returns(writer, "Read", beside=["<system-reminder>HIDDEN</system-reminder>", "[Request interrupted by user]"])
    assert brief_of(writer).count("=== User") == 1


def test_answers_are_read_from_the_details_whatever_the_result_says(writer):
    writer.prompt(FIRST)
    details = {"answers": {"Formats?": ["RAW", "HEIC"]}, "annotations": {"Formats?": {"notes": NOTE}}}
    returns(writer, "AskUserQuestion", "A sentence never seen before.", toolUseResult=details)
    assert f'questions ===\n"Formats?"="RAW, HEIC"\nThe user added: {NOTE}\n' in brief_of(writer)


def test_a_question_that_timed_out_has_no_answer(writer):
    writer.prompt(FIRST)
    returns(writer, "AskUserQuestion", "Nobody replied.", toolUseResult={"questions": [], "answers": {}})
    assert brief_of(writer).count("=== User") == 1


def test_a_reason_for_refusing_keeps_the_users_own_note(writer):
    writer.prompt(FIRST)
    reason = f"Not yet.\n\nNote: {NOTE}"
    returns(writer, "Bash", f"Declined, and the user said:\n{reason}\n\nNote: The user's HIDDEN", failed=True)
    assert f"{reason}\n\n===" in brief_of(writer)


def test_a_paste_loses_its_markers_and_keeps_its_own_tags(writer):
    pasted = f"{FIRST}\n<system-reminder>Seen in a log</system-reminder>"
    writer.turn(f'\n<pasted_content id="0a9f">\n{pasted}\n</pasted_content id="0a9f">\n{NOTE}')
    advice = advice_of(writer)
    assert f"=== User ===\n{pasted}\n{NOTE}\n" in advice.brief.text
    assert advice.session.title.startswith(FIRST)
    assert advice.targets[0].prompt == FIRST


@pytest.mark.parametrize(
    "content",
    [
        'A colleague wrote:\n<teammate-message teammate_id="qa">Done</teammate-message>\n\nTreat it with care.',
        '<agent-message from="qa"></agent-message>',
        [{"type": "text", "text": ""}],
    ],
)
def test_what_is_left_of_a_peers_message_is_not_the_users(writer, content):
    writer.turn(FIRST)
    writer.row("user", message={"content": content})
    writer.reply()
    assert brief_of(writer).count("=== User") == 1


@pytest.mark.parametrize("typed", ["/compact", "/compact keep the timings"])
def test_a_typed_compact_is_no_unfinished_turn(writer, typed):
    writer.turn(FIRST)
    writer.row("user", message={"content": typed})
    writer.compact()
    assert "The last turn finished." in brief_of(writer)


def test_a_partial_summary_does_not_replace_the_turns_before_it(writer):
    writer.turn(FIRST, reply="The thumbnails are the slow part.")
    writer.turn("Try a thread pool.")
    writer.row("system", subtype="compact_boundary", compactMetadata={"trigger": "manual"})
    summary = {"content": "A pool was tried."}
    writer.row("user", message=summary, isCompactSummary=True, summarizeMetadata={"direction": "from"})
    writer.turn(NOTE)
    brief = brief_of(writer)
    places = [brief.index(text) for text in (FIRST, "the slow part", "A pool was tried.", NOTE)]
    assert places == sorted(places)


def test_a_very_long_turn_loses_only_claudes_messages_and_says_so(writer):
    writer.prompt(FIRST)
    for number in range(250):
        writer.run(f"git tag step-{number}")
        returns(writer, "Edit", beside=[f"Note {number}."])
    messages = session_of(writer).work.turn.messages
    assert [each.text for each in messages if each.kind == "approval"] == [f"Note {number}." for number in range(250)]
    assert messages[1].kind == "gap"


def test_the_check_of_real_sessions_notices_words_that_are_missing(writer):
    writer.prompt(FIRST)
    returns(writer, "Edit", beside=[NOTE])
    assert {outcome for _, _, outcome in user_words.check(writer.path)} == {"whole"}
    stretch = user_words.Stretch()
    stretch.said = [user_words.Said("note", NOTE, None)]
    without_it = brief_of(writer).replace("User approved a tool call, saying", "Claude")
    assert [outcome for _, outcome in user_words.outcomes(stretch, without_it)] == ["missing"]
