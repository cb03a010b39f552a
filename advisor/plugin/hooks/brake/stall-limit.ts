// The client kills a background subagent that shows no progress for ten minutes, and one that the brake holds shows none.
// It reads that limit from a variable as each subagent starts, so the variable is raised for just that moment.

import type { Client } from "../client.ts";
import type { Memory } from "../memory.ts";
import { quietly } from "../quietly.ts";

const EIGHT_DAYS_MS = String(8 * 86_400_000); // longer than any wait for a weekly limit

export async function startSoThatItCanWait<Started>($: Client, memory: Memory, start: () => Promise<Started>) {
  if (!memory.schedule?.brake) return start();
  memory.raisedStallLimit ??= { starting: 0, original: raise($) };
  const raised = memory.raisedStallLimit;
  raised.starting += 1;
  const original = await quietly($, raised.original);
  try {
    return await start();
  } finally {
    raised.starting -= 1;
    if (raised.starting === 0) {
      memory.raisedStallLimit = undefined;
      await quietly($, $.env.set("CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS", original));
    }
  }
}

/** Gives the user's own value. */
async function raise($: Client): Promise<string | undefined> {
  const original = await $.env.get("CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS");
  await $.env.set("CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS", EIGHT_DAYS_MS);
  return original === EIGHT_DAYS_MS ? undefined : original;
}
