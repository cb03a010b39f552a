import os
import time
from pathlib import Path

import pytest

from advisor import locations
from advisor.errors import AdvisorError
from advisor.moves.actions import Clear
from advisor.plugin_link import mailbox, orders
from advisor.plugin_link.protocol import Order, OrderRecord
from advisor.store import files
from tests.fake_plugin import listening

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")


def clearing(session="cart", seconds=30):
    return Order(
        session, "p1", time.time() + seconds, Clear(), mailbox.new_answer_file(session), OrderRecord(session, "clear")
    )


def order_file():
    return Path(mailbox.empty_schedule("cart").order_file)


def test_an_answer_is_kept_for_its_session_alone():
    with listening("cart", successor="next") as taken:
        answer = mailbox.send(clearing(), patience=30)
        orders.ask_for_new_schedule("cart")
    assert (taken[0]["action"], answer.successor) == ({"type": "clear"}, "next")
    assert mailbox.answers_of("cart") == mailbox.answers_since(answer.at - 5) == [answer]
    assert mailbox.answers_of("car") == mailbox.answers_since(answer.at + 5) == []


def test_an_order_that_nobody_takes_is_withdrawn():
    with listening("another") as taken, pytest.raises(AdvisorError, match="nothing was done"):
        mailbox.send(clearing(seconds=0.1), patience=30)
    assert (taken, order_file().exists()) == ([], False)


def test_one_order_never_replaces_another_but_a_dead_one():
    first = clearing()
    files.save(order_file(), first)
    with pytest.raises(AdvisorError, match="Another order"):
        mailbox.send(clearing(), patience=30)
    assert files.load(order_file(), type(first)) == first
    files.save(order_file(), clearing(seconds=-1))
    with pytest.raises(AdvisorError, match="nothing was done"):
        mailbox.send(clearing(seconds=0.1), patience=30)


def test_a_missing_answer_is_not_called_nothing_done():
    with listening("cart", usage="unreadable"), pytest.raises(AdvisorError, match="has not answered"):
        mailbox.send(clearing(), patience=0.1)


@posix_only
def test_only_the_user_can_write_orders():
    state = locations.state_folder()
    state.mkdir()
    state.chmod(0o775)
    mailbox.prepare()
    assert (state.stat().st_mode & 0o777, order_file().parent.stat().st_mode & 0o777) == (0o755, 0o700)


@posix_only
@pytest.mark.parametrize("name", ["", "orders"])
def test_a_folder_that_others_can_write_is_refused(name):
    mailbox.prepare()
    (locations.state_folder() / name).chmod(0o777)
    with pytest.raises(AdvisorError, match="Others can write"):
        mailbox.send(clearing(), patience=30)
    assert not order_file().exists()
