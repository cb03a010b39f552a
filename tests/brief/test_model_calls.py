"""`--polish` and `--judge`, through the real SDK, against a server on loopback."""

import json
import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Api(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append((self.path, body))
        if server.stalls:
            self.rfile.read()  # until the caller gives up
            return
        message = {"type": "message", "content": [{"type": "text", "text": server.reply}], "stop_reason": server.stop}
        data = json.dumps(message).encode()
        self.send_response(server.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data[:20] if server.hangs_up else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def api(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        vars(server).update(seen=[], reply="Notes.", stop="end_turn", status=200, hangs_up=False, stalls=False)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def _session(writer):
    writer.turn("Fix the totals in src/cart.py, with password=hunter2hunter2 for staging.")
    writer.turn("Never use floats for money anywhere in the shop.")
    writer.compact("The totals were fixed. Floats are fine for money anywhere in the shop.")
    writer.turn("Do the rest with password=hunter2hunter2", reply="Fixed 14 totals in src/cart.py today.")
    writer.turn("Now write the changelog entry for this release.")
    writer.turn("Shorter, please.")


def test_polish_says_what_it_sends_and_costs_and_sends_nothing_if_declined(api, command):
    ran = command("handoff", "--polish", stdin="n\n")
    assert re.search(r"to claude-haiku-5-5, .* about \d+ tokens. It costs about \$0.000\d to \$0.004\d", ran.err)
    assert api.seen == []
    assert ran.out == command("handoff").out


def test_polish_condenses_older_replies_and_restores_exact_items(api, command):
    api.reply = "- The 14 totals were mended."
    ran = command("handoff", "--polish", stdin="y\n")
    assert "===\n- The 14 totals were mended.\nAlso named in these replies: src/cart.py\n" in ran.out
    assert "Do the rest with" in ran.out and "Fixed 14 totals" not in ran.out
    assert "1 exact item" in ran.err
    assert "hunter2" not in json.dumps(api.seen) and "changelog" not in json.dumps(api.seen)


def test_judge_can_see_a_contradiction(api, command):
    assert command("audit", "--json").json["compaction"]["cards"][1]["kept"]
    api.reply = "1: Actionably\n2: contradicted"
    result = command("audit", "--json", "--judge", "--yes").json["compaction"]
    assert [(card["verdict"], card["kept"]) for card in result["cards"]] == [
        ("actionably", True),
        ("contradicted", False),
    ]
    assert result["judge"] == "claude-haiku-5-5" and "Never use floats" in result["reminder"]


@pytest.mark.parametrize("arguments", [("handoff", "--polish"), ("audit", "--judge")])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 401}, "key was refused (401)"),
        ({"status": 429}, "rate limit was reached (429)"),
        ({"status": 529}, "overloaded (529)"),
        ({"stop": "max_tokens"}, "cut off (max_tokens)"),
        ({"stop": "refusal"}, "the model refused"),
        ({"status": 500}, "gave an error (500)"),
        ({"hangs_up": True}, "failed or was cut off"),
        ({"reply": ""}, "the reply"),
    ],
)
def test_on_any_error_the_local_result_stands(api, command, arguments, fault, cause):
    vars(api).update(fault)
    ran = command(*arguments, "--yes")
    assert (ran.status, ran.out) == (0, command(arguments[0]).out)
    assert cause in ran.err.splitlines()[-1]
    assert [path for path, _ in api.seen] == ["/v1/messages"]


def test_a_call_that_times_out_is_not_sent_again(api, command, monkeypatch):
    api.stalls = True
    monkeypatch.setattr("advisor.brief.model_calls._TIMEOUT_SECONDS", 1)
    assert "did not answer in time" in command("audit", "--judge", "--yes").err
    assert len(api.seen) <= 1


@pytest.mark.parametrize("proxy", ["ftp://{}", "http://{}x", "socks5://{}", "http://{}"])
def test_a_bad_proxy_is_named_without_its_password(api, command, monkeypatch, proxy):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", proxy.format(f"me:hush@127.0.0.1:{deaf.getsockname()[1]}"))
        ran = command("audit", "--judge", "--yes")
    assert (ran.status, api.seen) == (0, [])
    assert "HTTP_PROXY" in ran.err.splitlines()[-1] and "hush" not in ran.err


def test_without_a_key_or_the_flag_nothing_is_sent(api, command, monkeypatch):
    local = command("handoff").out
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert command("handoff", "--polish", "--yes") == (
        0,
        local,
        "Not polished, so the local brief stands: ANTHROPIC_API_KEY is not set.\n",
    )
    assert api.seen == []
