// Keeps a trim's stub from being written into a file or run as a command, should Claude take it for the real text.

import type { ToolCall } from "../client.ts";

// The form that advisor/trim/trim_edits.py gives a stub.
const STUB = /\[Trimmed: [\d,]+ lines? of [\w ]+, now in [^\n]{1,1000}?[0-9a-f]{12}\.txt\]/;

/** The arguments that are written or run. An edit's old text may hold a stub, so that one can be removed. */
const OUTGOING_ARGUMENTS = ["content", "new_string", "new_source", "command"];

export function reasonToDeny(call: ToolCall): string | undefined {
  if (!outgoingValues(call).some(holdsStub)) return undefined;
  return "This holds a [Trimmed: …] stub, and not the real text. Read the file that the stub names, and use that.";
}

function outgoingValues(call: ToolCall): unknown[] {
  // Nothing says which arguments of an MCP tool are written or run, so all of them count.
  if (call.tool.startsWith("mcp__")) return Object.values(call);
  const edits = Array.isArray(call.edits) ? call.edits : [];
  return [call, ...edits].flatMap((source) => OUTGOING_ARGUMENTS.map((name) => source?.[name]));
}

function holdsStub(value: unknown): boolean {
  if (typeof value === "string") return STUB.test(value);
  return typeof value === "object" && value !== null && Object.values(value).some(holdsStub);
}
