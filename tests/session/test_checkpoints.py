"""Resuming a large transcript from a checkpoint: when it is used, and when it must not be."""

import errno
import json
import os
import pickle
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from advisor.advice import calibrations
from advisor.claude.transcript import tail
from advisor.demo.writer import Writer
from advisor.session import reader
from advisor.session.checkpoints import checkpoint, checkpoint_files, checkpoint_version, pickling
from advisor.session.work import branch
from advisor.usage import Tokens
from tests.session.test_properties import STEPS, outcome, told
from tests.support import START, Driver, advice_of, busy_day, configure, grow, iso, load_setup, register

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no owners and modes")


def prices():
    """Those that the commands use."""
    return load_setup().price_table


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(reader, "CHECKPOINT_BYTES", 1)


@pytest.fixture
def parsed(monkeypatch):
    """The lines that have been parsed."""
    lines = []
    parse = tail.parse

    def recording(line, *rest):
        lines.append(line)
        return parse(line, *rest)

    monkeypatch.setattr(tail, "parse", recording)
    return lines


@pytest.fixture
def stored(writer):
    """The one checkpoint of a session whose prompt "Landmark." lies well past the head that every reading checks."""
    grow(writer, 60_000).turn("Landmark.")
    grow(writer, 120_000)
    reader.read(writer.path, prices())
    (path,) = checkpoints()
    return path


def checkpoints():
    return sorted(checkpoint_files.folder().glob("*"))


def was_read_afresh(parsed):
    return any(b"Landmark." in line for line in parsed)


def afresh(writer):
    """A reader that is only polled has nothing to do with checkpoints."""
    read = reader.Reader(writer.path, prices())
    read.poll()
    return outcome(read, writer.at)


def invented_story(folder, chance):
    steps = [(chance.choice(list(STEPS)), chance.randrange(40_000)) for _ in range(chance.randrange(3, 14))]
    return told(folder, (chance.choice((300, 3_600)), steps))


def store_checkpoints_partway(writer, chance, read):
    """Cut every file at a random byte, read what is left, and append the rest again."""
    contents = {path: path.read_bytes() for path in sorted(writer.path.parent.rglob("*")) if path.is_file()}
    for path, data in contents.items():
        os.truncate(path, chance.randrange(data.index(b"\n"), len(data) + 1))
    read(writer.path, prices())
    for path, data in contents.items():
        with path.open("ab") as file:
            file.write(data[file.tell() :])


@pytest.mark.parametrize("seed", range(60))
def test_resuming_at_any_byte_gives_the_same_advice_as_reading_it_whole(tmp_path, seed):
    chance = random.Random(seed)
    writer = invented_story(tmp_path, chance)
    store_checkpoints_partway(writer, chance, chance.choice((reader.read, reader.read_for_advice)))
    assert checkpoint.load(writer.path, prices()) is not None
    resumed = outcome(reader.read(writer.path, prices()), writer.at)
    resumed_again = outcome(reader.read(writer.path, prices()), writer.at)
    assert resumed == resumed_again == afresh(writer)


RESUME_ELSEWHERE = """
import json, sys
from pathlib import Path
from advisor.session import reader
from advisor.session.checkpoints import checkpoint
from tests.support import load_setup
from tests.session.test_properties import outcome
for path, now in json.load(sys.stdin):
    assert checkpoint.load(Path(path), load_setup().price_table)
    print(ascii(outcome(reader.read(Path(path), load_setup().price_table), now)))
"""


def test_another_process_with_another_hash_seed_resumes_to_the_same_advice(tmp_path, request):
    chance = random.Random(1)
    writers = [invented_story(tmp_path / str(number), chance) for number in range(12)]
    for writer in writers:
        # Repeated rows are recognised only if the stored fingerprints hold in the other process.
        writer.path.write_bytes(writer.path.read_bytes() * 2)
        store_checkpoints_partway(writer, chance, reader.read)
    done = subprocess.run(
        [sys.executable, "-c", RESUME_ELSEWHERE],
        input=json.dumps([(str(writer.path), writer.at) for writer in writers]),
        env=os.environ | {"PYTHONHASHSEED": "7"},
        cwd=request.config.rootpath,
        capture_output=True,
        text=True,
    )
    assert done.stderr == ""
    assert done.stdout.splitlines() == [ascii(afresh(writer)) for writer in writers]


@pytest.mark.parametrize("seed", range(5))
def test_a_state_whose_long_tables_were_stored_in_slices_resumes_the_same(writer, monkeypatch, parsed, seed):
    monkeypatch.setattr(pickling, "_LONG_TABLE", 20)
    writer.turn("Begin.", 30_000)
    writer.turn("Landmark.")
    for number in range(70):
        writer.wait(4_000 if number % 9 == 0 else 10)
        writer.turn(f"Request {number}.")
    data = writer.path.read_bytes()
    cut = random.Random(seed).randrange(len(data) - 50_000, len(data))
    os.truncate(writer.path, cut)
    reader.read(writer.path, prices())
    with writer.path.open("ab") as file:
        file.write(data[cut:])
    parsed.clear()
    resumed = reader.read(writer.path, prices())
    assert not was_read_afresh(parsed)
    assert outcome(resumed, writer.at) == afresh(writer)
    assert len(resumed.session.meter.requests) == len(resumed.session.ledger.charges) == 73


def test_a_call_that_is_logged_late_still_takes_its_place_among_the_rows(writer):
    grow(writer, 150_000).compact(output=1_000)
    writer.turn("Go on.")
    log = writer.path.with_suffix("") / reader.CALL_LOG
    calls = log.read_bytes()
    log.write_bytes(b"")
    reader.read(writer.path, prices())
    log.write_bytes(calls)
    resumed = reader.read(writer.path, prices())
    assert resumed.session.meter.compactions.all[0].logged.tokens.output == 1_000
    assert outcome(resumed, writer.at) == afresh(writer)


@pytest.mark.parametrize("name", ["hook", "statusline", "status", "sessions"])
def test_each_command_resumes_and_refreshes(writer, stored, parsed, command, name):
    before = stored.read_bytes()
    writer.turn("One more.")
    register(writer)
    given = {"transcript_path": str(writer.path), "hook_event_name": "PreCompact", "trigger": "manual"}
    assert command(name, stdin=json.dumps(given)).status == 0
    assert not was_read_afresh(parsed)
    assert stored.read_bytes() != before


def test_the_app_resumes_and_refreshes(writer, stored, parsed):
    app = Driver(writer.path)
    app.step(writer)
    before = stored.read_bytes()
    writer.turn("One more.")
    assert app.step(writer).advice.inputs.context == writer.context
    assert not was_read_afresh(parsed)
    assert stored.read_bytes() != before


def test_a_small_file_leaves_nothing(writer, monkeypatch):
    monkeypatch.setattr(reader, "CHECKPOINT_BYTES", 2 << 20)
    advice_of(busy_day(writer))
    assert checkpoints() == []


def test_a_very_long_read_that_is_stopped_keeps_its_progress(writer, monkeypatch):
    monkeypatch.setattr(reader, "_LONG_READ_BYTES", 50_000)
    read = reader.Reader(grow(writer, 120_000).path, prices(), purpose="advice")
    read.resume()
    read.poll(60_000)
    assert not read.caught_up
    assert checkpoint.load(writer.path, prices()).bytes_read == read.bytes_read


def replace_with_a_copy(path):
    copy = path.with_suffix(".copy")
    copy.write_bytes(path.read_bytes())
    copy.replace(path)


def edit_in_place(path):
    path.write_bytes(path.read_bytes().replace(b"Landmark.", b"Landmark.".swapcase()))
    os.utime(path, (START, START))


CHANGES = {
    "replaced": replace_with_a_copy,
    "truncated": lambda path: os.truncate(path, path.stat().st_size - 5_000),
    "rewritten longer": lambda path: path.write_bytes(path.read_bytes().replace(b"Landmark.", b"Landmark. Stop.")),
    "head rewritten": lambda path: path.write_bytes(path.read_bytes().replace(b'"main"', b'"side"', 1) + b"\n"),
    "edited in place": edit_in_place,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_transcript_is_read_afresh(writer, stored, parsed, change):
    CHANGES[change](writer.path)
    resumed = outcome(reader.read(writer.path, prices()), writer.at)
    assert any(b"landmark." in line.lower() for line in parsed)
    assert resumed == afresh(writer)


def test_a_deleted_subagent_is_no_longer_spend(writer, stored):
    before = advice_of(writer).spend.measured_usd
    writer.subagent(Tokens(input=50_000))
    assert advice_of(writer).spend.measured_usd > before
    (writer.path.with_suffix("") / "subagents/agent-a1.jsonl").unlink()
    assert advice_of(writer).spend.measured_usd == before


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-100],
    "one letter": lambda data: data.replace(b"Landmark.", b"Lendmark."),
    "zeroes": lambda data: bytes(len(data)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_checkpoint_is_replaced(writer, stored, parsed, damage):
    stored.write_bytes(DAMAGE[damage](stored.read_bytes()))
    resumed = outcome(reader.read(writer.path, prices()), writer.at)
    assert was_read_afresh(parsed)
    assert resumed == afresh(writer)
    assert checkpoint.load(writer.path, prices()) is not None


def test_other_prices_mean_reading_afresh(writer, stored):
    spent = reader.read(writer.path, prices()).totals.spent_usd
    configure("price_multiplier = 2")
    assert reader.read(writer.path, prices()).totals.spent_usd == pytest.approx(2 * spent)


def test_other_code_means_reading_afresh(writer, stored, parsed, monkeypatch):
    monkeypatch.setattr(checkpoint_version, "CODE", "another release")
    reader.read(writer.path, prices())
    assert was_read_afresh(parsed)


def test_editing_a_source_file_changes_the_codes_version(tmp_path, monkeypatch):
    source = tmp_path / "__init__.py"
    source.write_text("RATE = 1")
    monkeypatch.setattr("advisor.__file__", str(source))
    before = checkpoint_version.of_code("")
    source.write_text("RATE = 12")
    assert checkpoint_version.of_code("") != before


def test_now_neither_uses_nor_spoils_a_later_checkpoint(writer, command):
    then = grow(writer, 60_000).at
    context = writer.context
    writer.wait(10)
    whole = advice_of(grow(writer, 120_000))
    assert command("status", "--json", "--now", iso(then)).json["context"]["tokens"] == context
    assert advice_of(writer).inputs == whole.inputs


@posix_only
def test_only_the_owner_can_read_it(stored):
    assert stored.stat().st_mode & 0o777 == 0o600
    assert stored.parent.stat().st_mode & 0o777 == 0o700


@posix_only
@pytest.mark.parametrize("flaw", ["open file", "open folder", "another owner", "link"])
def test_one_that_someone_else_could_have_written_is_not_loaded(writer, stored, parsed, tmp_path, monkeypatch, flaw):
    if flaw == "open file":
        stored.chmod(0o666)
    elif flaw == "open folder":
        stored.parent.chmod(0o777)
    elif flaw == "another owner":
        monkeypatch.setattr(os, "geteuid", lambda: stored.stat().st_uid + 1)
    else:
        stored.symlink_to(stored.rename(tmp_path / "elsewhere"))
    reader.read(writer.path, prices())
    assert was_read_afresh(parsed)


def test_a_pickle_that_names_a_function_does_not_run_it(writer, stored, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    key = checkpoint._key(writer.path, prices())
    with checkpoint_files.writing(stored.name, writer.path, key) as file:
        pickle.dump(MakesAFolder(), file)
    assert outcome(reader.read(writer.path, prices()), writer.at) == afresh(writer)
    assert not (tmp_path / "made").exists()


def test_no_secret_is_stored(writer):
    secret = "ghp_" + "aB3dE6gH9" * 4
    writer.prompt(f"Use {secret} to push.")
    writer.run(f"GITHUB_TOKEN={secret} pytest", f"FAILED with {secret}", failed=True)
    writer.reply(f"The token {secret} has expired.")
    writer.append({"type": "unknown", "note": secret})
    reader.read(writer.path, prices())
    (path,) = checkpoints()
    assert b"has expired" in path.read_bytes()
    assert secret.encode() not in path.read_bytes()


def test_it_goes_when_its_transcript_does(writer, stored, new_session):
    writer.path.unlink()
    reader.read_for_advice(new_session("next").path, prices())
    assert checkpoints() == []


def test_a_draft_that_a_killed_process_left_is_deleted(writer, stored):
    draft = stored.with_name(".left.tmp")
    draft.touch()
    os.utime(draft, (time.time() - 3_600,) * 2)
    reader.read(writer.path, prices())
    assert checkpoints() == [stored]


def test_a_full_disk_changes_no_answer_and_keeps_the_earlier_checkpoint(writer, stored, monkeypatch):
    def fills_up(_, file):
        file.write(b"The first half")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = stored.read_bytes()
    monkeypatch.setattr(pickling, "dump", fills_up)
    writer.turn("One more.")
    assert outcome(reader.read(writer.path, prices()), writer.at) == afresh(writer)
    assert checkpoints() == [stored] and stored.read_bytes() == before


def test_readers_at_once_agree_and_leave_one_whole_checkpoint(writer):
    grow(writer, 120_000)
    with ThreadPoolExecutor(6) as pool:
        readers = list(pool.map(lambda _: reader.read(writer.path, prices()), range(12)))
    assert [outcome(each, writer.at) for each in readers] == [afresh(writer)] * 12
    assert len(checkpoints()) == 1
    assert checkpoint.load(writer.path, prices()) is not None


def test_a_large_sibling_teaches_a_new_session_only_from_its_checkpoint(writer, parsed, monkeypatch):
    monkeypatch.setattr(calibrations, "_MOST_SIBLING_BYTES", 50_000)
    grow(writer, 60_000).turn("Landmark.")
    grow(writer, 120_000)
    fresh = reader.read(Writer(writer.path.with_name("fresh.jsonl"), writer.at).path, prices()).session
    assert calibrations.gather(fresh, writer.at, prices()) == ()
    assert not was_read_afresh(parsed)
    reader.read_for_advice(writer.path, prices())
    assert [each.session for each in calibrations.gather(fresh, writer.at, prices())] == [writer.path.stem]


def test_rows_that_were_packed_at_a_compaction_are_still_known(writer, monkeypatch):
    first_rows = busy_day(writer).path.read_bytes().splitlines(keepends=True)[:8]
    writer.compact()
    with writer.path.open("ab") as file:
        file.writelines(first_rows)
    writer.turn("Go on.")
    unpacked = advice_of(writer)
    monkeypatch.setattr(branch, "_ROWS_WORTH_PACKING", 1)
    packed = advice_of(writer)
    assert (packed.brief.text, packed.inputs.reading) == (unpacked.brief.text, unpacked.inputs.reading)
    assert packed.spend == unpacked.spend


def test_the_session_before_a_reset_is_resumed_from_its_own_checkpoint(writer, stored, parsed):
    before = writer.at
    whole = afresh(writer)
    writer.prune(40_000)
    reader.read_for_advice(writer.path, prices())
    writer.turn("Go on.")
    reader.read_for_advice(writer.path, prices())
    parsed.clear()
    assert outcome(reader.read(writer.path, prices(), until=before), before) == whole
    assert not was_read_afresh(parsed)
