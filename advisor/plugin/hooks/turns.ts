// Follows turns and their requests.

import { beginTurn, holdIfOverBudget } from "./brake/counting.ts";
import { holdWhilePaused } from "./brake/pauses.ts";
import { sendPastLimits } from "./brake/plan-limits.ts";
import { reasonToSendNothing } from "./brake/state.ts";
import type { Client, Failure, Step, StepResult, StepStream, TurnEnd } from "./client.ts";
import type { Memory } from "./memory.ts";
import { quietly } from "./quietly.ts";
import { forgetComingTrim } from "./trim/threshold.ts";

const STOPPED = "(Stopped by the brake. The work is unfinished.)";
const ENDINGS = { answer: "finished", aborted: "interrupted", refusal: "failed", error: "failed" } as const;

export async function noteTurnStart($: Client, memory: Memory, text: string): Promise<void> {
  memory.turn = "running";
  memory.isStopped = false;
  memory.wasRejected = false;
  // A prompt that was typed during the last turn, and did not join it, starts this one.
  if (memory.queuedPrompts.splice(0).some((queued) => text.includes(queued))) await beginTurn($, memory);
}

/** Sends one request, of the main conversation or of a subagent, unless the user has held it back. */
export async function* step($: Client, memory: Memory, event: Step, send: () => StepStream): StepStream {
  const agent = event.agentId;
  const wasChecked = agent === undefined && memory.counts.wasCheckedAtTheGate;
  if (wasChecked) memory.counts.wasCheckedAtTheGate = false;
  await quietly($, wasChecked ? holdWhilePaused($, memory, agent) : holdIfOverBudget($, memory, agent));
  const stopped = reasonToSendNothing(memory, agent);
  if (stopped) {
    // Without a reply, the turn would look unfinished to us, and a subagent's empty report finished to Claude.
    yield { kind: "text", index: 0, text: STOPPED };
    return withoutRequest(event, STOPPED);
  }
  if (agent !== undefined) return yield* sendPastLimits($, memory, agent, send);

  const heldBack = memory.heldBack;
  memory.heldBack = undefined;
  if (heldBack) {
    $.ui.log(heldBack);
    return withoutRequest(event);
  }
  await quietly($, noteRequest($, memory, event));
  return yield* send();
}

async function noteRequest($: Client, memory: Memory, step: Step): Promise<void> {
  memory.cachedModel = step.model;
  if (memory.schedule) memory.schedule.coldFrom = null; // this request renews the cache
  if (memory.comingTrim) $.ui.log("Nothing was trimmed: Claude Code did not compact when it was asked to.");
  await forgetComingTrim($, memory);
}

export async function noteTurnEnd($: Client, memory: Memory, reason: TurnEnd): Promise<void> {
  memory.turn = memory.counts.stopped ? "failed" : (ENDINGS[reason] ?? "failed");
  await forgetComingTrim($, memory);
}

/** The client calls a status 400 "unknown" unless it recognises the API's message. */
export function isRejection(failure: Failure): boolean {
  return failure.error === "invalid_request" || /\bAPI Error: 400\b/.test(failure.last_assistant_message ?? "");
}

/** What a step gives when it sends nothing, which ends its turn. */
function withoutRequest(step: Step, answer = ""): StepResult {
  return { turnId: step.turnId, index: step.index, answer, toolUses: [], stopReason: "end_turn", usage: null };
}
