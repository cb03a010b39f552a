// The moves that replace the conversation: clear, handoff, rewind and undo.

import type { Client, HookResult } from "../client.ts";
import type { Result } from "../link/mailbox.ts";
import { callProgram } from "../link/program.ts";
import type { Memory } from "../memory.ts";
import type { Handoff, Rewind, Undo } from "../protocol.ts";
import { quietly } from "../quietly.ts";

const START_MS = 120_000; // the user's own SessionStart hooks may be slow
const POLL_MS = 50;

/**
 * Clears the conversation, and for a handoff gives the brief to the new session.
 * This runs the real /clear, because a session that a plugin loads is empty again if the user exits before a prompt.
 */
export async function clear($: Client, memory: Memory, handoff?: Handoff): Promise<Result> {
  const before = await $.session.id();
  memory.clearing = { handoff };
  try {
    // The variable tells our SessionStart hook not to deliver a brief that was set up earlier.
    await $.env.set("SESSION_ADVISOR_HANDING_OFF", "1");
    await $.command.run({ command: "clear" });
    const successor = await $.session.id();
    if (successor === before) return { refusal: "vetoed" };

    // The client runs its SessionStart hooks a little after the command has ended.
    for (let waited = 0; memory.clearing && waited < START_MS; waited += POLL_MS) await $.clock.sleep(POLL_MS);
    if (!handoff) return { successor };
    if (memory.clearing) return { successor, refusal: "failed", detail: "no brief was sent; /resume goes back" };
    if (handoff.title) await $.command.run({ command: "rename", args: handoff.title });
    return { successor };
  } finally {
    memory.clearing = undefined;
    await $.env.set("SESSION_ADVISOR_HANDING_OFF", undefined);
  }
}

/** Gives a brief, if one is waiting, to the session that is starting. The client saves it in the transcript at once. */
export async function withBrief($: Client, memory: Memory, cwd: string, result: HookResult) {
  // A brief that the user armed is taken in any case, because our own clear or handoff withdraws it.
  const response = await quietly($, callProgram($, memory, { trigger: "cleared", cwd }));
  const ownClear = memory.clearing;
  memory.clearing = undefined;
  const brief = ownClear ? ownClear.handoff?.brief : response?.brief;
  if (!brief) return result;
  if (!ownClear) $.ui.log("This session starts from your handoff brief.");
  return { ...result, additionalContext: [...(result.additionalContext ?? []), brief] };
}

export async function rewind($: Client, id: string, action: Rewind): Promise<Result> {
  if (action.menuAdvice) {
    $.ui.log(action.menuAdvice);
    await $.command.run({ command: "rewind" });
    return { refusal: "menu" };
  }
  const rows = await $.session.messages({ id });
  if ("deny" in rows) return { refusal: "vetoed", detail: rows.deny };
  const rowsKept = rows.findIndex((row) => row.handle === action.row);
  if (rowsKept < 1) return { refusal: "moved-on" };
  const { skip } = await $.session.load({ id, messages: rows.slice(0, rowsKept) });
  return skip === undefined ? {} : { refusal: "vetoed", detail: skip };
}

export async function undo($: Client, action: Undo): Promise<Result> {
  const { id, skip } = await $.session.load({ id: action.session });
  return skip === undefined ? { successor: id } : { refusal: "vetoed", detail: skip };
}
