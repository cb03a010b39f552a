"""Invented conversations with something to trim, and the plugin's side of a compaction."""

import json

from advisor.plugin_link.protocol import CompactionRequest
from tests.support import respond, usage

THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "signed"}


def rows_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]


def compaction_request(writer, cause="trim", is_automatic=False):
    """Names the rows that the client would show to a plugin: the messages since the latest compaction."""
    shown = []
    for row in rows_of(writer.path):
        if row.get("subtype") == "compact_boundary":
            shown = []
        elif row["type"] in ("user", "assistant") and not row.get("isMeta"):
            shown.append(row["uuid"])
    return CompactionRequest(cause, is_automatic, shown, [])


def add_reply_row(writer, *blocks, id="msg_1"):
    """One row of a reply, which leaves the session's figures alone."""
    return respond(writer, usage(), id=id, content=blocks, stop="tool_use")["uuid"]


def add_call(writer, call_id, tool="Read", reply="msg_1", **arguments):
    return add_reply_row(writer, {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}, id=reply)


def attach(writer, kind, rendered=True, **fields):
    extra = {"rendered": [{"content": "Some text for Claude."}]} if rendered else {}
    return writer.row("attachment", attachment={"type": kind, **fields}, **extra)


def rewrite(path, style):
    """Saves a transcript as an editor or a sync tool might."""
    data = path.read_bytes()
    restyled = {
        "plain": data,
        "BOM": b"\xef\xbb\xbf" + data,
        "CRLF": data.replace(b"\n", b"\r\n"),
        "blank lines": data.replace(b"\n", b"\n\n"),
        "indented": b" " + data.replace(b"\n", b"\n ").rstrip(b" "),
    }
    path.write_bytes(restyled[style])


STYLES = ("plain", "BOM", "CRLF", "blank lines", "indented")
