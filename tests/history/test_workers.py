"""Work that is shared among processes still ends well when the system refuses them or kills one."""

import multiprocessing
import os
import threading

import pytest

from advisor.errors import AdvisorError
from advisor.history import workers


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_with_no_thread_to_spare_the_work_is_done_in_this_process(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert list(workers.results(abs, [-1, -2, -3], in_parallel=True)) == [1, 2, 3]
    assert not multiprocessing.active_children()


def test_a_worker_that_dies_is_an_error_in_words():
    with pytest.raises(AdvisorError, match="memory"):
        list(workers.results(os._exit, [1, 1], in_parallel=True))
