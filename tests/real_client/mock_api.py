"""A stand-in for the Messages API: python -m tests.real_client.mock_api PORT LEDGER

Each request adds a line to LEDGER: when it came, its kind, its usage and its body. A prompt scripts its own answer:

    call TOOL {"argument": ...}    one tool call, then a reply
    calls [[TOOL, {...}], ...]     several calls in one reply
    loop N TOOL {...}              the call N times in one turn, with its number in place of each #
    say TOKENS                     a long reply
    wait SECONDS                   a reply that comes late

These files beside LEDGER change the answers while they exist:

    fault.json       {"status": 429, "times": 1} refuses that many pings. It may give a "retry_after", another "kind"
                     of request, or a text that the request "holds"
    thinking         replies begin with a thinking block that is signed over the prompt
    updates          each tool call follows a progress update: a signed thinking block with a note to the user
    evict            the cache is emptied before each request
    plan.json        the limits of a subscription; see subscription.py
"""

import hashlib
import json
import re
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.real_client.prompt_cache import PromptCache, blocks_of, tokens_in
from tests.real_client.subscription import Subscription, is_used_up

ERROR_TYPES = {400: "invalid_request_error", 429: "rate_limit_error"}
TO_A_TEAMMATE = re.compile(r'(?s)^.*<teammate-message teammate_id="team-lead"[^>]*>\s*(.*?)\s*</teammate-message>.*')
SUMMARY = f"<summary>{'The orders table is being renamed. ' * 200}</summary>"


def newest_words(request):
    """What was last said to the model, and how often it has answered since. The client's reminders are tags."""
    answered = 0
    for message in reversed(request["messages"]):
        answered += message["role"] == "assistant"
        texts = [block["text"].strip() for block in blocks_of(message["content"]) if block["type"] == "text"]
        texts = [TO_A_TEAMMATE.sub(r"\1", text) for text in texts]
        words = [text for text in texts if not text.startswith("<")]
        if message["role"] == "user" and words:
            return words[-1], answered
    return "", answered


def kind_of(request, words):
    if not request.get("tools"):
        return "errand"  # such as a title
    if "<summary>" in words:
        return "compaction"
    if words.startswith("This only keeps the prompt cache warm"):
        return "ping"
    return "suggestion" if words.startswith("[SUGGESTION") else "turn"


def scripted_calls(words, answered):
    one = re.fullmatch(r"call (\w+) (\{.*\})", words)
    several = re.fullmatch(r"calls (\[.*\])", words)
    loop = re.fullmatch(r"loop (\d+) (\w+) (\{.*\})", words)
    if one and not answered:
        return [(one[1], json.loads(one[2]))]
    if several and not answered:
        return json.loads(several[1])
    if loop and answered < int(loop[1]):
        return [(loop[2], json.loads(loop[3].replace("#", str(answered))))]
    return []


def expanded(value):
    """`<text*N>` stands for that text N times, since a long prompt would be taken for a paste."""
    return (
        re.sub(r"<([\w ]+)\*(\d+)>", lambda found: found[1] * int(found[2]), value) if isinstance(value, str) else value
    )


def answer(request, kind, words, answered):
    calls = scripted_calls(words, answered) if kind == "turn" else []
    if calls:
        return [
            {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex}",
                "name": tool,
                "input": {name: expanded(value) for name, value in arguments.items()},
            }
            for tool, arguments in calls
        ]
    replies = sum(message["role"] == "assistant" for message in request["messages"])
    long = re.fullmatch(r"say (\d+)", words)
    padding = "and " * int(long[1]) if long else ""
    return [{"type": "text", "text": SUMMARY if kind == "compaction" else f"{padding}Reply {replies + 1} is here."}]


def signature_for(messages):
    """It changes if anything before it is edited, as the real one does."""
    blocks = [block for message in messages for block in blocks_of(message["content"]) if block["type"] != "thinking"]
    plain = [{key: value for key, value in block.items() if key != "cache_control"} for block in blocks]
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()


def is_well_formed(messages):
    """Each thinking block still matches what precedes it, and each tool call has its result."""
    calls = set()
    for index, message in enumerate(messages):
        blocks = blocks_of(message["content"])
        if any(
            block["type"] == "thinking" and block["signature"] != signature_for(messages[:index]) for block in blocks
        ):
            return False
        if message["role"] != "system":
            if calls != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
                return False
            calls = {block["id"] for block in blocks if block["type"] == "tool_use"}
    return True


def block_events(index, block):
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    elif block["type"] == "thinking":
        empty, delta = {"thinking": "", "signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
    else:
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    deltas = [delta]
    if block.get("thinking"):
        deltas.insert(0, {"type": "thinking_delta", "thinking": block["thinking"]})
    return [
        {"type": "content_block_start", "index": index, "content_block": block | empty},
        *({"type": "content_block_delta", "index": index, "delta": each} for each in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def stream_of(message):
    events = [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        *(event for index, block in enumerate(message["content"]) for event in block_events(index, block)),
        {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Api(ThreadingHTTPServer):
    def __init__(self, port, ledger):
        super().__init__(("127.0.0.1", port), Handler)
        self._ledger, self._cache, self._lock = ledger, PromptCache(), threading.Lock()
        self.subscription = Subscription(ledger.with_name("plan.json"))

    def fault_for(self, request, limits):
        """The error to answer with, if any. Each one is also noted in refused.log."""
        path = self._ledger.with_name("fault.json")
        fault = json.loads(path.read_text()) if path.exists() else {"times": 0}
        is_meant = kind_of(request, newest_words(request)[0]) == fault.get("kind", "ping")
        if fault["times"] and is_meant and fault.get("holds", "") in json.dumps(request["messages"]):
            path.write_text(json.dumps(fault | {"times": fault["times"] - 1}))
        elif is_used_up(limits):
            fault = {"status": 429, "retry_after": limits["anthropic-ratelimit-unified-reset"] - int(time.time())}
        elif not is_well_formed(request["messages"]):
            fault = {"status": 400}
        else:
            return None
        with self._ledger.with_name("refused.log").open("a") as log:
            print(fault["status"], file=log)
        return fault

    def respond(self, request):
        words, answered = newest_words(request)
        kind = kind_of(request, words)
        blocks = answer(request, kind, words, answered)
        with self._lock, self._ledger.open("a", encoding="utf-8") as ledger:
            now = time.time()
            if self._ledger.with_name("evict").exists():
                self._cache = PromptCache()
            self.subscription.count(now)
            usage = self._cache.charge(request, now) | {"output_tokens": sum(map(tokens_in, blocks))}
            print(json.dumps({"at": now, "kind": kind, "words": words, "usage": usage, "body": request}), file=ledger)
        if late := re.fullmatch(r"wait (\d+)", words):
            time.sleep(int(late[1]))
        thinking = {"type": "thinking", "thinking": "", "signature": signature_for(request["messages"])}
        thinks = kind == "turn" and self._ledger.with_name("thinking").exists()
        if self._ledger.with_name("updates").exists() and blocks[0]["type"] == "tool_use":
            update = thinking | {"thinking": f"Update {len(request['messages'])}: now for the next step."}
            blocks = [each for call in blocks for each in (update, call)]
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [thinking, *blocks] if thinks else blocks,
            "stop_reason": "tool_use" if blocks[-1]["type"] == "tool_use" else "end_turn",
            "usage": usage,
        }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        limits = self.server.subscription.headers(time.time())
        if fault := self.server.fault_for(request, limits):
            retry = {"Retry-After": fault["retry_after"]} if "retry_after" in fault else {}
            error = {"type": ERROR_TYPES.get(fault["status"], "api_error"), "message": "No."}
            self.answer(fault["status"], limits | retry, json.dumps({"type": "error", "error": error}))
        elif request.get("stream"):
            self.answer(200, limits | {"Content-Type": "text/event-stream"}, stream_of(self.server.respond(request)))
        else:
            self.answer(200, limits, json.dumps(self.server.respond(request)))

    def answer(self, status, headers, text):
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        """The ledger is the log."""


if __name__ == "__main__":
    with Api(int(sys.argv[1]), Path(sys.argv[2])) as api:
        print("Listening", flush=True)
        api.serve_forever()
