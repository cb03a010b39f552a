// Answers the client's compactions: with a trim, with a summary plus the user's words, or not at all.

import { type Client, type Compaction, type CompactionResult, nowInSeconds } from "../client.ts";
import type { Result } from "../link/mailbox.ts";
import { callProgram } from "../link/program.ts";
import type { Memory, OwnCompaction } from "../memory.ts";
import { type CompactionRequest, type PluginResponse, TRIM_INSTRUCTIONS } from "../protocol.ts";
import { quietly } from "../quietly.ts";
import { applyEdits } from "./edits.ts";
import { forgetComingTrim, wasJustLowered } from "./threshold.ts";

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

export async function onCompaction($: Client, memory: Memory, event: Compaction, summarise: Summarise) {
  if (!replacesMainConversation(event)) {
    // The lowered threshold is meant for the main conversation, but a background agent sees it too.
    if (memory.comingTrim || (await wasJustLowered($, memory))) return { skip: "Not needed yet." };
    return (await wouldBeReplacedByATrim($, memory, event))
      ? { skip: "A trim will be made instead." }
      : summarise(event);
  }

  const prompt = promptAfterOurCommand(event);
  if (prompt) {
    $.clock.after(300, () => quietly($, $.prompt.fill({ text: prompt })));
    return { skip: "Your prompt had run into the command for a trim. Nothing was compacted; send the prompt again." };
  }

  const comingTrim = event.trigger === "auto" ? memory.comingTrim : undefined;
  const cause = comingTrim?.cause ?? causeOf(memory, event);
  const isTrim = cause === "trim" || cause === "automatic trim";
  memory.mustNotSummarise = isTrim;
  await forgetComingTrim($, memory);
  if (comingTrim && (memory.isStopped || comingTrim.session !== (await $.session.id()))) return { skip: NOT_TRIMMED };

  const response = await askProgram($, memory, event, cause);
  let result: CompactionResult;
  if (response?.trim) {
    result = { messages: applyEdits(event.messages, response.trim) };
    if (comingTrim) memory.heldBack = undefined;
    logSoon($, response.text);
  } else if (isTrim) {
    result = { skip: response?.text ?? NOT_TRIMMED };
    if (comingTrim) logSoon($, result.skip);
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

/** The client may pay for a summary ahead of the compaction that would use it. */
async function wouldBeReplacedByATrim($: Client, memory: Memory, event: Compaction): Promise<boolean> {
  if (event.agentId !== undefined || !memory.schedule?.mindsColdRequests) return false;
  return Boolean((await askProgram($, memory, event, "in advance"))?.skipsSummary);
}

function replacesMainConversation(event: Compaction): boolean {
  return event.agentId === undefined && event.trigger !== "precompute";
}

function causeOf(memory: Memory, event: Compaction): CompactionRequest["cause"] {
  if (event.instructions === TRIM_INSTRUCTIONS) return "trim";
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
