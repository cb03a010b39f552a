// The one gate before a request of the main conversation. The program is started only if there may be something to do.

import { canAsk } from "./answers.ts";
import { holdIfOverBudget } from "./brake/counting.ts";
import { type Client, nowInSeconds, type Usage } from "./client.ts";
import { askAboutColdCache, type Typed } from "./cold-question.ts";
import { consult } from "./link/connection.ts";
import { readState } from "./link/session-state.ts";
import type { Memory } from "./memory.ts";
import { trimBeforeNextRequest } from "./trim/threshold.ts";

export type Occasion = {
  typed?: Typed; // what a person has just typed, if that is what the request is for
  isOrdinaryStep?: boolean; // it is in a turn, and neither the session nor the model can have changed
};

/** Gives the reason not to send the request, if the user holds it back. */
export async function beforeRequest($: Client, memory: Memory, occasion: Occasion): Promise<string | undefined> {
  const { typed, isOrdinaryStep } = occasion;
  if (memory.timers.length === 0) return undefined;
  // After a restart or a resume, the first prompt can come before the first schedule.
  if (!isOrdinaryStep && !memory.outage && memory.schedule?.session !== (await $.session.id())) {
    await consult($, memory, { trigger: "change" });
  }
  if (!typed) await holdIfOverBudget($, memory, undefined);
  memory.counts.wasCheckedAtTheGate = true;
  if (memory.counts.stopped) return undefined; // no request will follow
  if (memory.counts.wantsTrim) {
    memory.counts.wantsTrim = false;
    await trimBeforeNextRequest($, memory, "trim");
    return undefined;
  }
  if (!(await mayNeedATrim($, memory, occasion))) return undefined;

  const { question, trimsFirst } = await consult($, memory, { trigger: typed ? "prompt" : "step" });
  if (trimsFirst) await trimBeforeNextRequest($, memory, "automatic trim");
  return question && typed && (await canAsk($)) ? askAboutColdCache($, memory, question, typed) : undefined;
}

/** Each call to the client takes time, so an ordinary step makes only two, side by side. */
async function mayNeedATrim($: Client, memory: Memory, { isOrdinaryStep }: Occasion): Promise<boolean> {
  const schedule = memory.schedule;
  if (!schedule?.mindsColdRequests && !schedule?.tokensBetweenChecks) return false;
  const [usage, now] = await Promise.all([$.session.usage(), nowInSeconds($)]);
  if (isOrdinaryStep && hasGrown(memory, usage)) return true;
  if (!schedule.mindsColdRequests) return false;

  // The program knows more ways to lose a cache than the client does, but does not hear of each request in a turn.
  const expiresAt = (usage.promptCache?.expiresAt ?? Infinity) / 1000;
  if (now >= Math.min(schedule.coldFrom ?? Infinity, expiresAt)) return true;
  return !isOrdinaryStep && (await readState($, memory)).pingObstacle === "other-model";
}

function hasGrown(memory: Memory, usage: Usage): boolean {
  const step = memory.schedule?.tokensBetweenChecks;
  const tokens = usage.context.tokens ?? 0;
  if (!step || Math.abs(tokens - (memory.tokensAtTrimCheck ?? 0)) < step) return false;
  memory.tokensAtTrimCheck = tokens;
  return true;
}
