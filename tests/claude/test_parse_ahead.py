"""A second process parses long stretches. With it or without it, the entries are the same."""

import os
import sys

import psutil
import pytest

from advisor.claude.transcript import parse_ahead, tail
from advisor.claude.transcript.tail import Tail
from tests.support import busy_day, work


@pytest.fixture
def path(writer, monkeypatch):
    """Several batches, with a broken line among them and an unfinished one at the end."""
    work(busy_day(writer), 250_000)
    with writer.path.open("ab") as file:
        file.write(b"{broken\n")
    work(writer, 500_000)
    with writer.path.open("ab") as file:
        file.write(b'{"type":"user"')
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    return writer.path


def read_all(path):
    reading = Tail(path)
    return [(entry, reading.offset) for entry in reading.read()], vars(reading)


def test_the_helper_does_the_parsing_whatever_the_working_folder_holds(path, monkeypatch, tmp_path):
    alone = read_all(path)
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tail, "HELPER_BYTES", 1)
    parsed_here = []
    parse = tail.parse
    monkeypatch.setattr(tail, "parse", lambda line, *rest: parsed_here.append(line) or parse(line, *rest))
    assert read_all(path) == alone
    assert parsed_here == [b'{"type":"user"']


@pytest.mark.parametrize("fault", ["cannot start", "dies partway"])
def test_the_reader_goes_on_alone_if_the_helper_fails(path, monkeypatch, fault):
    alone = read_all(path)
    monkeypatch.setattr(tail, "HELPER_BYTES", 1)
    if fault == "cannot start":
        monkeypatch.setattr(sys, "executable", str(path.with_name("missing")))
    else:
        send_part = "us._send = lambda q: (us.os.write(1, q.get()), us.os.write(1, q.get()[:999]), us.os._exit(1))"
        monkeypatch.setattr(parse_ahead, "_HELPER", parse_ahead._HELPER.replace("us.serve", f"{send_part}; us.serve"))
    assert read_all(path) == alone


def test_a_read_that_is_given_up_leaves_no_process(path, monkeypatch):
    monkeypatch.setattr(tail, "HELPER_BYTES", 1)
    before = psutil.Process().children()
    entries = Tail(path).read()
    next(entries)
    entries.close()
    assert psutil.Process().children() == before
