"""What the brief says was done, and where it cuts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from advisor.brief import files, fitting
from advisor.session.work import shell_changes
from advisor.session.work.turn import Utterance
from tests.support import advice_of, session_of


def brief_of(writer):
    return advice_of(writer).brief.text


def changed(writer):
    return files.changed(session_of(writer).work.turns, writer.cwd)


def test_commands_that_changed_something_are_told_in_their_place(new_session):
    writer = new_session(cwd="/home/dev/shop")
    writer.prompt("Release it.")
    writer.run(f"cd {writer.cwd} && git status && rm -r {writer.cwd}/dist 2>/dev/null; git tag v2")
    writer.run("git push origin v2", "rejected", failed=True)
    writer.run("rm -rf /tmp/unpacked")
    writer.result(writer.call("Bash", {"command": "git push -f"}), "The user doesn't want to proceed.", failed=True)
    writer.result(writer.call("mcp__tracker__close_issue", {"id": 4}))
    writer.reply("The push was rejected.")
    lines = ["rm -r dist", "git tag v2", "[failed] git push origin v2", 'mcp__tracker__close_issue id: "4"']
    assert "\n".join(["Release it.", "", "=== Claude ran ===", *lines, "", "=== Claude ==="]) in brief_of(writer)


@pytest.mark.parametrize(
    "command",
    [
        *("git -C web branch -D old", "git stash", "gh pr merge 4", "npm publish", "npm run db:migrate"),
        *("./deploy.sh live", "sed -i s/a/b/ x.py", "echo 1 > VERSION", "psql -c 'DROP TABLE carts'"),
        *("curl -X DELETE localhost/carts/1", "sudo systemctl restart shop", "find . -name '*.bak' -delete"),
    ],
)
def test_a_change_is_recognised(command):
    assert [change.text for change in shell_changes.changes_in(f"ls && {command} | cat", "")] == [command]


@pytest.mark.parametrize(
    "command",
    [
        *("git tag", "git branch -a", "git stash list", "git push --dry-run", "gh release view v2", "echo"),
        *("grep -r 'rm -rf' .", "echo 'a; git push'", "python - <<EOF\nx = 1\nrm -rf a\nEOF", "# rm a\nls"),
        *("pytest tests/test_delete.py", "cat a > /dev/stdout | wc", "psql -c 'select 1'"),
    ],
)
def test_looking_and_mentioning_change_nothing(command):
    assert shell_changes.changes_in(command, "") == []


def test_a_commit_is_told_by_its_subject():
    command = "git commit -m \"$(cat <<'EOF'\nTrim names\n\nThen rm the rest.\nEOF\n)\" && git push"
    assert [change.text for change in shell_changes.changes_in(command, "")] == [
        'git commit -m "Trim names"',
        "git push",
    ]


_SHELL_PIECES = ["git", "-C", "rm", "mv", "cat", "cd", "tee", "a", "$A", "A=", ">", "<<E", "E", *"\"'\\;|()\n#"]


@given(st.lists(st.sampled_from(_SHELL_PIECES), max_size=12))
def test_any_command_gives_only_single_lines(pieces):
    assert all("\n" not in change.text for change in shell_changes.changes_in(" ".join(pieces), ""))


def test_deleted_moved_and_temporary_files_are_not_listed_as_changed(writer):
    writer.prompt("Tidy up.")
    for name in ("kept.py", "web/kept.py", "old/a.py", "x.log", "web/y.log", "draft.py", "again.py", "stuck.py"):
        writer.edit(name)
    writer.result(writer.call("Write", {"file_path": "/tmp/probe.py"}))
    writer.run("rm -r old *.log again.py && git mv draft.py final.py")
    writer.run("rm stuck.py", "Permission", failed=True)
    writer.run("cd web")
    writer.run("rm kept.py")
    writer.edit("again.py")
    assert changed(writer) == ["again.py", "stuck.py", "final.py", "web/y.log", "kept.py"]


def test_a_project_in_a_temporary_folder_keeps_its_files(new_session):
    writer = new_session(cwd="/tmp/shop")
    writer.prompt("Tidy up.")
    writer.edit("cart.py")
    writer.run("rm /tmp/shop/old.py")
    assert changed(writer) == ["cart.py"]
    assert "rm old.py" in brief_of(writer)


@pytest.mark.parametrize("turns", [1, 450])
def test_the_count_of_files_is_true(writer, turns):
    for number in range(450):
        if number < turns:
            writer.prompt("Next.")
        writer.edit(f"page_{number}.py")
    brief = brief_of(writer)
    assert f"- and {450 - brief.count('- page_')} more" in brief


def test_a_run_of_empty_replies_is_collapsed(writer):
    writer.turn("Watch the build.", reply="It has started, and I will report when it ends.")
    for _ in range(30):
        writer.row("user", message={"content": "<task-notification>tick</task-notification>"})
        writer.reply("Waiting.")
    brief = brief_of(writer)
    assert brief.count("Waiting.") == 1
    assert "29 empty or repeated replies cut" in brief
    assert "It has started" in brief


PARAGRAPHS = [f"Point {number} is that the cache is keyed by name. It should be keyed by size." for number in range(40)]


def test_a_cut_falls_between_paragraphs():
    text = fitting.fit([Utterance.of("reply", "\n\n".join(PARAGRAPHS))], 1_500)
    (mark,) = [line for line in text.splitlines()[1:] if line and line not in PARAGRAPHS]
    assert mark.endswith("characters cut …]")


@pytest.mark.parametrize("paste", ["10:00:01 [w1] GET /a/1 500\n" * 400, "The vendor wrote a long letter. " * 400])
@pytest.mark.parametrize("later_turns", [0, 2, 6])
@pytest.mark.parametrize("paste_comes_first", [True, False])
def test_a_paste_is_cut_before_the_proposal_that_a_yes_answers(paste, later_turns, paste_comes_first):
    proposal = "\n\n".join(PARAGRAPHS)
    pasting = [("prompt", paste), ("reply", "I see.")]
    agreeing = [("prompt", "What do you make of the slow start?"), ("reply", proposal), ("prompt", "yes")]
    said = pasting + agreeing if paste_comes_first else agreeing + pasting
    said += [("prompt", "Now look at the next of the slow pages."), ("reply", "Done.")] * later_turns
    assert proposal in fitting.fit([Utterance.of(*each) for each in said], 9_000)
