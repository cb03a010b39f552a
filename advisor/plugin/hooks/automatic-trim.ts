// Asks the program, in the middle of a turn, whether a trim has begun to pay.

import type { Client } from "./client.ts";
import { trimBeforeNextRequest } from "./compactions.ts";
import { consult } from "./connection.ts";
import type { Memory } from "./memory.ts";

const TOKENS_BETWEEN_CHECKS = 15_000; // each check starts a process, so it is not made at every step

/** Runs after a batch of tool calls, and before the request that sends their results. */
export async function trimIfItPays($: Client, memory: Memory): Promise<void> {
  if (!memory.schedule?.trimsInTurns) return;
  const tokens = (await $.session.usage()).context.tokens ?? 0;
  if (Math.abs(tokens - (memory.tokensAtTrimCheck ?? 0)) < TOKENS_BETWEEN_CHECKS) return;
  memory.tokensAtTrimCheck = tokens;
  const response = await consult($, memory, { trigger: "step" });
  if (response.trimsFirst) await trimBeforeNextRequest($, memory);
}
