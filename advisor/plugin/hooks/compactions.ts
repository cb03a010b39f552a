// Answers the client's compactions: with a trim, with a summary plus the user's words, or not at all.

import { type Client, type Compaction, type CompactionResult, nowInSeconds } from "./client.ts";
import type { Result } from "./mailbox.ts";
import type { Memory, OwnCompaction } from "./memory.ts";
import { callProgram } from "./program.ts";
import { type CompactionRequest, type PluginResponse, TRIM_INSTRUCTIONS } from "./protocol.ts";
import { quietly } from "./quietly.ts";
import { applyEdits } from "./trim-edits.ts";

type Summarise = (event: Compaction) => Promise<CompactionResult>;

const NOT_TRIMMED = "Nothing was trimmed, and the conversation is as it was.";
const BOX_POLL_MS = 50;
const MOST_BOX_POLLS = 20;

/** Starts a compaction between turns. It uses the command, because `$.session.compact` would skip our own hook. */
export async function compactNow($: Client, memory: Memory, cause: "trim" | "compact", args: string): Promise<Result> {
  const own: OwnCompaction = { cause };
  memory.ownCompaction = own;
  try {
    await $.command.run({ command: "compact", args });
  } finally {
    memory.ownCompaction = undefined;
    if (memory.isStopped) await quietly($, takeOutOfTheBox($, `/compact ${args}`.trim()));
  }
  return (
    own.result ?? {
      refusal: "failed",
      detail: "the compaction failed or was stopped, and the conversation is as it was",
    }
  );
}

/** After an Escape the client puts our command in the box, where the user's next prompt would be added to it. */
async function takeOutOfTheBox($: Client, command: string): Promise<void> {
  for (let polls = 0; polls < MOST_BOX_POLLS; polls++) {
    const { text } = await $.prompt.read();
    if (text.includes(command)) {
      await $.prompt.fill({ text: text.replace(command, "").trimStart() });
      return;
    }
    await $.clock.sleep(BOX_POLL_MS);
  }
}

/** The user may still have typed after our command, such as on a line recalled from the history. */
function promptAfterOurCommand(event: Compaction): string {
  if (!event.instructions?.startsWith(TRIM_INSTRUCTIONS)) return "";
  return event.instructions.slice(TRIM_INSTRUCTIONS.length).trim();
}

/** Makes the client compact before its next request, by lowering its threshold until then. Our hook answers with a trim. */
export async function trimBeforeNextRequest($: Client, memory: Memory): Promise<void> {
  if (memory.loweredThreshold) return;
  memory.loweredThreshold = { original: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") };
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "1");
}

/** This must run before any tool does, because the commands that Claude runs would inherit the variable. */
export async function restoreThreshold($: Client, memory: Memory): Promise<void> {
  if (!memory.loweredThreshold) return;
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", memory.loweredThreshold.original);
  memory.loweredThreshold = undefined;
}

export async function onCompaction($: Client, memory: Memory, event: Compaction, summarise: Summarise) {
  if (!replacesMainConversation(event)) {
    // The lowered threshold is meant for the main conversation, but a background agent sees it too.
    return memory.loweredThreshold ? { skip: "Not needed yet." } : summarise(event);
  }

  const prompt = promptAfterOurCommand(event);
  if (prompt) {
    $.clock.after(300, () => quietly($, $.prompt.fill({ text: prompt })));
    return { skip: "Your prompt had run into the command for a trim. Nothing was compacted; send the prompt again." };
  }

  const cause = causeOf(memory, event);
  const isTrim = cause === "trim" || cause === "automatic trim";
  memory.mustNotSummarise = isTrim;
  await restoreThreshold($, memory);

  const response = await askProgram($, memory, event, cause);
  let result: CompactionResult;
  if (response?.trim) {
    result = { messages: applyEdits(event.messages, response.trim) };
    logSoon($, response.text);
  } else if (isTrim) {
    result = { skip: response?.text ?? NOT_TRIMMED };
    if (cause === "automatic trim") logSoon($, result.skip);
  } else if (await holdsOffIdleCompaction($, memory, event)) {
    result = { skip: "You asked to keep this conversation warm." };
  } else {
    result = withAppendix(await summarise(event), response?.appendix);
  }

  if (memory.ownCompaction && cause !== "client") memory.ownCompaction.result = resultOf(result, response);
  return result;
}

/** If our hook throws or times out, the client would write a paid summary. That is wrong where a trim was meant. */
export function afterFailure(memory: Memory, event: Compaction): CompactionResult | undefined {
  return memory.mustNotSummarise && replacesMainConversation(event) ? { skip: NOT_TRIMMED } : undefined;
}

function replacesMainConversation(event: Compaction): boolean {
  return event.agentId === undefined && event.trigger !== "precompute";
}

function causeOf(memory: Memory, event: Compaction): CompactionRequest["cause"] {
  if (event.instructions === TRIM_INSTRUCTIONS) return "trim";
  if (event.trigger === "auto" && memory.loweredThreshold) return "automatic trim";
  const isOurs = memory.ownCompaction?.cause === "compact" && event.trigger === "manual";
  return isOurs ? "compact" : "client";
}

/** Gives nothing if the program fails, or need not be asked. */
async function askProgram($: Client, memory: Memory, event: Compaction, cause: CompactionRequest["cause"]) {
  if (cause === "client" && (!memory.schedule?.joinsCompactions || (await holdsOffIdleCompaction($, memory, event)))) {
    return undefined;
  }
  const isBlank = (row: Compaction["messages"][number]) =>
    row.role === "assistant" && !row.text && !row.toolUses.length;
  const request: CompactionRequest = {
    cause,
    isAutomatic: event.trigger === "auto",
    rows: event.messages.flatMap((row) => row.handle ?? []),
    blankRows: event.messages.filter(isBlank).flatMap((row) => row.handle ?? []),
  };
  return quietly($, callProgram($, memory, { trigger: "compaction", compaction: request }));
}

/** An idle compaction and one at the size limit both arrive as "auto". Only the first comes between turns. */
async function holdsOffIdleCompaction($: Client, memory: Memory, event: Compaction): Promise<boolean> {
  const isIdleCompaction = event.trigger === "auto" && memory.turn !== "running";
  return isIdleCompaction && (await nowInSeconds($)) < (memory.schedule?.noIdleCompactionUntil ?? 0);
}

function withAppendix(summary: CompactionResult, appendix: string | null | undefined): CompactionResult {
  if (!appendix || !summary.messages) return summary;
  // It goes straight after the summary, so that the newest messages stay last.
  const [first, ...rest] = summary.messages;
  if (!first) return summary;
  return { ...summary, messages: [first, { role: "user", text: appendix, toolUses: [] }, ...rest] };
}

function resultOf(result: CompactionResult, response: PluginResponse | undefined): Result {
  if (result.skip !== undefined) return { refusal: "skipped", detail: result.skip };
  return { usage: result.usage, detail: response?.trim ? (response.text ?? "") : "" };
}

/** A line that is logged during a compaction would be replaced with the rest of the conversation. */
function logSoon($: Client, text: string | null | undefined): void {
  if (text) $.clock.after(300, () => $.ui.log(text));
}
