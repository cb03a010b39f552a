// Tells who a prompt is from, and takes it to the gate.

import { beginTurn } from "./brake/counting.ts";
import type { Client, Prompt } from "./client.ts";
import { beforeRequest } from "./gate.ts";
import type { Memory } from "./memory.ts";

// A host that does not mark its user's messages as a person's leaves them as "sdk". Remote Control's are "bridge".
const FROM_SOMEONE_WHO_CAN_BE_ASKED = ["composer", "sdk", "bridge"];
const FROM_A_PERSON = [...FROM_SOMEONE_WHO_CAN_BE_ASKED, "channel", "slack-ping"];
const WAITS_FOR_THE_PAUSE =
  "The work is still paused. Type /advise and go on, and Claude acts on your message. If you stop, send it again.";

/** Gives the reason not to send the prompt, if the user holds it back. */
export async function beforePrompt($: Client, memory: Memory, prompt: Prompt): Promise<string | undefined> {
  const origin = prompt.origin.kind;
  memory.isStopped = false;
  if (prompt.turnId) {
    // It joins the running turn, whose next step passes the gate, or else follows it on a warm cache.
    if (!FROM_A_PERSON.includes(origin)) return undefined;
    memory.queuedPrompts.push(prompt.text);
    if (memory.pauses.length > 0) $.ui.log(WAITS_FOR_THE_PAUSE);
    return undefined;
  }

  memory.heldBack = undefined;
  // Each run of a scheduled task has a budget of its own, but only a person ends a stop.
  const isScheduled = origin === "scheduled-trigger" && !memory.counts.stopped;
  if (FROM_A_PERSON.includes(origin) || isScheduled) await beginTurn($, memory);

  const isInTheBox = origin === "composer" && memory.host === "terminal";
  memory.lastTyped = isInTheBox ? prompt.text : undefined;
  if (!FROM_SOMEONE_WHO_CAN_BE_ASKED.includes(origin)) return beforeRequest($, memory, {});
  return beforeRequest($, memory, { typed: { text: prompt.text, from: isInTheBox ? "box" : "elsewhere" } });
}
