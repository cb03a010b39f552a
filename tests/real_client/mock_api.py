"""A stand-in for the Messages API: python mock_api.py PORT LOG COMMAND...

It serves on loopback for as long as COMMAND runs, and logs each request's body as a line of LOG.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

STARTUP, A_TURN = 100_000, 10_000  # tokens


def events(body):
    """Each earlier reply counts as a turn, and all but the last turn as cached."""
    turns = sum(message["role"] == "assistant" for message in body["messages"])
    written = A_TURN if turns else STARTUP
    usage = {
        "input_tokens": 3,
        "cache_read_input_tokens": STARTUP + turns * A_TURN - written,
        "cache_creation_input_tokens": written,
        "cache_creation": {"ephemeral_5m_input_tokens": written, "ephemeral_1h_input_tokens": 0},
        "output_tokens": 20,
    }
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
    yield "message_start", {"message": message | {"content": [], "stop_reason": None, "usage": usage}}
    yield "content_block_start", {"index": 0, "content_block": {"type": "text", "text": ""}}
    yield "content_block_delta", {"index": 0, "delta": {"type": "text_delta", "text": f"Reply {turns + 1} is here."}}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}
    yield "message_stop", {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        with Path(sys.argv[2]).open("a", encoding="utf-8") as log:
            log.write(json.dumps(body) + "\n")
        stream = list(events(body))
        if body.get("stream"):
            text = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in stream)
        else:
            text = json.dumps(stream[0][1]["message"] | {"content": [{"type": "text", "text": "ok"}]})
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if body.get("stream") else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """The terminal is the client's."""


if __name__ == "__main__":
    threading.Thread(
        target=ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever, daemon=True
    ).start()
    sys.exit(subprocess.run(sys.argv[3:]).returncode)
