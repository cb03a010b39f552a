// Checks that an order still fits the session, carries it out, and answers.

import { type Client, nowInSeconds } from "../client.ts";
import { type Result, writeAnswer } from "../link/mailbox.ts";
import { readState } from "../link/session-state.ts";
import type { Memory } from "../memory.ts";
import { type Action, type Order, REFUSALS, TRIM_INSTRUCTIONS } from "../protocol.ts";
import { quietly } from "../quietly.ts";
import { compactNow } from "../trim/compactions.ts";
import { ping } from "./ping.ts";
import { clear, rewind, undo } from "./resets.ts";
import { transcriptMark, untilVisible } from "./settling.ts";

export async function obey($: Client, memory: Memory, order: Order): Promise<Result> {
  const at = await nowInSeconds($);
  if (memory.isActing) {
    await writeAnswer($, order, at, { refusal: "busy" });
    return { refusal: "busy" };
  }
  memory.isActing = true;
  try {
    const result = await checkAndPerform($, memory, order, at).catch(resultOfError);
    await writeAnswer($, order, at, result);
    return result;
  } finally {
    memory.isActing = false;
  }
}

export function sayIfRefused($: Client, result: Result): void {
  if (!result.refusal) return;
  const reason = REFUSALS[result.refusal] ?? "Claude Code could not do it.";
  $.ui.log(result.detail ? `${reason} (${result.detail})` : reason);
}

async function checkAndPerform($: Client, memory: Memory, order: Order, now: number): Promise<Result> {
  const refusal = await reasonToRefuse($, memory, order, now);
  if (refusal) return { refusal };
  const mark = await transcriptMark($);
  const result = await perform($, memory, order);
  const isReset = order.action !== null && order.action.type !== "warm";
  if (isReset && !result.refusal) await quietly($, untilVisible($, memory, mark));
  if (order.action?.type === "handoff" && !result.refusal) {
    $.ui.log("A brief of the earlier conversation was carried over. /advise undo brings back the whole of it.");
  }
  return result;
}

function resultOfError(error: unknown): Result {
  const detail = String(error);
  // After the user presses Escape, the client runs no command for a plugin until they send something.
  if (detail.includes("the session was stopped")) return { refusal: "stopped" };
  // Calling something that this release of the client lacks throws a TypeError.
  return { refusal: error instanceof TypeError ? "unsupported" : "failed", detail };
}

async function reasonToRefuse($: Client, memory: Memory, order: Order, now: number): Promise<string | null> {
  const isInTime = now <= order.deadline;
  if (!isInTime) return "late";
  const state = await readState($, memory);
  if (order.session !== state.session) return "moved-on";
  if (order.action === null) return null;
  if (order.prompt !== state.prompt) return "moved-on";

  // A ping disturbs neither a turn nor a dialog.
  if (order.action.type === "warm") return state.pingObstacle;
  if (state.status === "unknown") return "unsupported";
  if (state.status === "waiting") return "dialog";
  if (state.status !== "idle") return "busy";
  // A prompt that is interrupted before any reply is taken out of the conversation, but stays in the transcript.
  if (memory.turn === "interrupted") return null;
  return (await holdsLastPrompt($, order)) ? null : "behind";
}

/** Another terminal may have added turns to the transcript. Those were priced, but this one does not have them. */
async function holdsLastPrompt($: Client, order: Order): Promise<boolean> {
  if (!order.lastRow) return true;
  const rows = await $.session.messages({ id: order.session });
  return "deny" in rows || rows.some((row) => row.handle === order.lastRow);
}

async function perform($: Client, memory: Memory, order: Order): Promise<Result> {
  const action: Action | null = order.action;
  if (action === null) return {};
  switch (action.type) {
    case "trim":
      return compactNow($, memory, "trim", TRIM_INSTRUCTIONS);
    case "compact":
      return compactNow($, memory, "compact", action.instructions);
    case "undo":
      return undo($, action);
    case "handoff":
      return clear($, memory, action);
    case "clear":
      return clear($, memory);
    case "rewind":
      return rewind($, order.session, action);
    case "warm":
      return ping($, memory, action);
    default:
      action satisfies never; // the type check fails here if an action has no case
      return { refusal: "unsupported" };
  }
}
