// Applies the program's trim edits to the client's rows.
// A row that is passed on with its handle stays whole. One without a handle is rebuilt from its fields.

import type { Message } from "../client.ts";
import type { TrimEdits } from "../protocol.ts";

export function applyEdits(messages: Message[], edits: TrimEdits): Message[] {
  const byHandle = new Map(messages.map((message) => [message.handle, message]));
  const replyByFirstRow = new Map(edits.mergedReplies.map((rows) => [rows[0], rows]));
  const leftOut = new Set([...edits.droppedRows, ...edits.mergedReplies.flat()]);

  const trimmed: Message[] = [];
  for (const message of messages) {
    const update = message.handle && edits.updates?.[message.handle];
    if (update) trimmed.push({ role: "assistant", text: update, toolUses: [] });
    const reply = replyByFirstRow.get(message.handle);
    if (reply) {
      const rows = reply.flatMap((handle) => byHandle.get(handle) ?? []);
      trimmed.push(mergedReply(rows, edits));
    } else if (message.handle === undefined || !leftOut.has(message.handle)) {
      trimmed.push(withResultStubs(message, edits));
    }
  }
  return trimmed;
}

function mergedReply(rows: Message[], edits: TrimEdits): Message {
  const texts = rows.map((row) => row.text).filter(Boolean);
  const calls = rows.flatMap((row) => row.toolUses);
  return {
    role: "assistant",
    text: texts.join("\n\n"),
    toolUses: calls.map(({ tool_use_id, tool, input }) => ({
      tool_use_id,
      tool,
      input: edits.inputs[tool_use_id] ?? input,
    })),
  };
}

function withResultStubs(message: Message, edits: TrimEdits): Message {
  const results = message.toolResults ?? [];
  if (!results.some((result) => result.tool_use_id in edits.results)) return message;
  return {
    role: message.role,
    text: message.text,
    toolUses: [],
    toolResults: results.map(({ tool_use_id, isError, text }) => ({
      tool_use_id,
      isError,
      text: edits.results[tool_use_id] ?? text,
    })),
  };
}
