// The one gate before a request of the main conversation. The program is started only if there may be something to do.

import { holdIfOverBudget } from "./brake.ts";
import { type Client, nowInSeconds } from "./client.ts";
import { askAboutColdCache, type Typed } from "./cold-question.ts";
import { consult } from "./connection.ts";
import type { Memory } from "./memory.ts";
import type { ClientState } from "./protocol.ts";
import { readState } from "./session-state.ts";
import { trimBeforeNextRequest } from "./threshold.ts";

/** `typed` is what a person has just typed, if that is what the request is for. Gives the reason not to send it. */
export async function beforeRequest($: Client, memory: Memory, typed?: Typed): Promise<string | undefined> {
  if (memory.timers.length === 0) return undefined;
  // After a restart or a resume, the first prompt can come before the first schedule.
  if (memory.schedule?.session !== (await $.session.id()) && !memory.outage) {
    await consult($, memory, { trigger: "change" });
  }
  if (!typed) await holdIfOverBudget($, memory, undefined);
  if (memory.counts.stopped) return undefined; // no request will follow
  if (memory.wantsTrim) {
    memory.wantsTrim = false;
    await trimBeforeNextRequest($, memory, "trim");
    return undefined;
  }

  const schedule = memory.schedule;
  if (!schedule?.mindsColdRequests && !schedule?.tokensBetweenChecks) return undefined;

  const state = await readState($, memory);
  const isCold = schedule.mindsColdRequests && (await mayBeCold($, memory, state));
  if (!isCold && (typed || !hasGrown(memory, state))) return undefined;

  const { question, trimsFirst } = await consult($, memory, { trigger: typed ? "prompt" : "step" });
  if (trimsFirst) await trimBeforeNextRequest($, memory, "automatic trim");
  return question && typed ? askAboutColdCache($, memory, question, typed) : undefined;
}

/** The program knows more ways to lose a cache than the client does, but does not hear of each request in a turn. */
async function mayBeCold($: Client, memory: Memory, state: ClientState): Promise<boolean> {
  if (state.pingObstacle === "other-model") return true;
  const now = await nowInSeconds($);
  return [memory.schedule?.coldFrom, state.expiresAt].some((moment) => moment != null && moment <= now);
}

function hasGrown(memory: Memory, state: ClientState): boolean {
  const step = memory.schedule?.tokensBetweenChecks;
  const tokens = (state.context as { tokens?: number }).tokens ?? 0;
  if (!step || Math.abs(tokens - (memory.tokensAtTrimCheck ?? 0)) < step) return false;
  memory.tokensAtTrimCheck = tokens;
  return true;
}
