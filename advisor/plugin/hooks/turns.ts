// Follows the main conversation's turns and requests.

import type { Client, Failure, Step, StepResult, TurnEnd } from "./client.ts";
import type { Memory } from "./memory.ts";
import { forgetComingTrim } from "./threshold.ts";

const ENDINGS = { answer: "finished", aborted: "interrupted", refusal: "failed", error: "failed" } as const;

export function noteTurnStart(memory: Memory): void {
  memory.turn = "running";
  memory.isStopped = false;
  memory.wasRejected = false;
}

export async function noteRequest($: Client, memory: Memory, step: Step): Promise<void> {
  memory.cachedModel = step.model;
  if (memory.schedule) memory.schedule.coldFrom = null; // this request renews the cache
  if (memory.comingTrim) $.ui.log("Nothing was trimmed: Claude Code did not compact when it was asked to.");
  await forgetComingTrim($, memory);
}

export async function noteTurnEnd($: Client, memory: Memory, reason: TurnEnd): Promise<void> {
  memory.turn = ENDINGS[reason] ?? "failed";
  await forgetComingTrim($, memory);
}

/** The client calls a status 400 "unknown" unless it recognises the API's message. */
export function isRejection(failure: Failure): boolean {
  return failure.error === "invalid_request" || /\bAPI Error: 400\b/.test(failure.last_assistant_message ?? "");
}

/** What a step gives when it sends nothing, which ends its turn. */
export function withoutRequest(step: Step, answer = ""): StepResult {
  return { turnId: step.turnId, index: step.index, answer, toolUses: [], stopReason: "end_turn", usage: null };
}
