import pytest

from tests.support import grow, iso, register, set_written

MOVE_FIELDS = {
    *("available", "unavailable_reason", "tokens", "usd", "usd_low", "usd_high", "usd_warm", "usd_cold"),
    *("context_after", "horizon_usd", "break_even_requests", "loses"),
}


def test_the_json_keeps_its_public_fields(writer, command):
    writer.title("Cart totals")
    status = command("status", "--json", "--remaining", 20, "--now", iso(grow(writer, 300_000).at + 3_100)).json
    assert status["schema"] == 1
    assert (
        status["session"].items()
        >= {
            "id": "first-session",
            "path": str(writer.path),
            "model": "claude-opus-5-6",
            "title": "Cart totals",
            "branch": "main",
        }.items()
    )
    assert (
        status["context"].items()
        >= {
            "tokens": writer.context,
            "estimated": False,
            "window": 1_000_000,
            "compact_at": 367_000,
            "compact_at_source": "model default",
        }.items()
    )
    expiry = iso(writer.touched + 3600).replace("+00:00", "Z")
    assert (
        status["cache"].items()
        >= {"state": "expiring", "ttl_seconds": 3600, "expires_at": expiry, "reason": None}.items()
    )
    assert set(status["moves"]) == {"continue", "rewind", "compact", "clear", "handoff", "trim", "keep_warm"}
    assert all(move.keys() >= MOVE_FIELDS for move in status["moves"].values())
    assert list(status["moves"]["compact"]["tokens"]) == ["read", "write_5m", "write_1h", "input", "output"]
    assert status["rewind_targets"][0].keys() >= {
        "prompt",
        "context_after",
        "usd",
        "tokens_shed",
        "cached",
        "files_edited_since",
    }
    assert status["recommendation"]["move"] == "compact" and status["recommendation"]["reason"]
    assert status["recommendation"]["command"].startswith("/compact Keep ")
    assert status["findings"][0].keys() >= {"rule", "message", "stake_usd"}
    assert status.keys() >= {"spent_usd", "remaining_requests", "plan_limits", "skipped_lines", "problems"}


def test_what_is_unknown_is_null(writer, command):
    status = command("status", writer.path, "--json").json
    assert (status["cache"]["state"], status["cache"]["expires_at"], status["session"]["model"]) == (
        "unknown",
        None,
        None,
    )
    assert (status["moves"]["compact"]["available"], status["moves"]["compact"]["usd"]) == (False, None)


def test_the_line(writer, command):
    writer.turn("Read it.", 39_700)
    writer.turn("Thanks.")
    assert command("status", "--line", "--now", iso(writer.touched + 19)).out == "70k | warm 59:41 | continue $0.02\n"


def test_the_text(writer, command):
    out = command("status", "--now", iso(grow(writer, 300_000).at + 4_000)).out
    assert "Cache    cold: expired at" in out and "> HANDOFF" in out and "for your plan" in out
    assert "auto-compact at 367k (model default)" in out


def test_remaining_and_away_price_it_again(writer, command):
    def horizon(*flags):
        return command("status", "--json", "--now", iso(writer.at), *flags).json["moves"]["continue"]["horizon_usd"]

    grow(writer, 150_000)
    assert horizon("--remaining", 5) < horizon()
    assert horizon("--away", 90) - horizon("--away", 5) == pytest.approx(134_000 * 7.8 / 1e6, rel=0.02)


@pytest.mark.parametrize(
    "flags", [("--remaining", "-1"), ("--away", "nan"), ("--now", "25/12/2026"), ("--autocompact", "big")]
)
def test_a_bad_flag_is_refused_with_advice(command, flags):
    ran = command("status", *flags)
    assert ran.status == 2 and "give a" in ran.err


def test_which_session_is_meant(new_session, command):
    def meant(*arguments):
        return command("status", "--json", *arguments).json["session"]["id"]

    assert "No session to show" in command("status").err
    live, newer, elsewhere = new_session("aa-live"), new_session("ab-newer"), new_session("c", cwd="/home/dev/blog")
    for seconds, each in enumerate((live, newer, elsewhere)):
        each.wait(100 * seconds)
        each.turn("Go.")
        set_written(each)
    assert meant() == "ab-newer"
    register(elsewhere, 1)
    register(live, 2, pid=2**31 - 2)  # left behind by a crash
    assert meant() == "ab-newer"
    register(live, 2)
    assert (meant(), meant("AB")) == ("aa-live", "ab-newer")
    assert "is the start of 2 session ids" in command("status", "a").err
