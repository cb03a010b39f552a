// Carries subagents over a plan limit. The client continues the main conversation by itself, but lets a subagent fail.

import type { Client, StepChunk, StepStream } from "../client.ts";
import { callProgram } from "../link/program.ts";
import type { Memory } from "../memory.ts";
import { quietly } from "../quietly.ts";
import { askProgram, holdIfOverBudget } from "./counting.ts";
import { hold, openPause } from "./pauses.ts";
import { reasonToSendNothing, turnBrakeOff } from "./state.ts";

const SIBLINGS_MS = 250; // the calls of one reply start within this of each other
const NEARLY_ALL_PERCENT = 70;
const MOST_UNEXPLAINED = 3;

/** Sends a subagent's request, and sends it again until the reset if a limit has refused it. */
export async function* sendPastLimits($: Client, memory: Memory, agent: string, send: () => StepStream): StepStream {
  if (!memory.schedule?.brake?.mindsLimits) return yield* send();
  let unexplained = 0;
  for (let tries = 1; ; tries++) {
    // A refusal comes as the client's own chunks alone. They are kept back, or the subagent would end on them.
    const keptBack: StepChunk[] = [];
    let hasBegun = false;
    const stream = send();
    let item = await stream.next();
    for (; !item.done; item = await stream.next()) {
      hasBegun ||= item.value.kind !== "engine";
      keptBack.push(item.value);
      if (hasBegun) yield* keptBack.splice(0);
    }
    const wasRefused = !hasBegun && item.value.usage === null;
    if (wasRefused && (await quietly($, waitForReset($, memory, agent, tries)))) continue;
    // An earlier request's answer can arrive after the refusal, and put the client's figure back under the limit.
    if (wasRefused && unexplained++ < MOST_UNEXPLAINED && (await quietly($, isUsed($, NEARLY_ALL_PERCENT)))) continue;
    yield* keptBack;
    return item.value;
  }
}

/** Gives the reason not to start a subagent, if the user declines. */
export async function reasonNotToSpawn($: Client, memory: Memory): Promise<string | undefined> {
  const counts = memory.counts;
  if (!memory.schedule?.brake?.mindsLimits || counts.isOff) return undefined;
  if (!counts.answers.has("fan-out") && (await $.session.usage()).rateLimits.length > 0) {
    counts.spawning += 1;
    try {
      await $.clock.sleep(SIBLINGS_MS);
      const running = (await $.agent.list()).filter((each) => each.status === "running").length;
      const verdict = await askProgram($, memory, { cause: "fan-out", agents: running + counts.spawning });
      if (verdict?.pause && !counts.answers.has("fan-out")) openPause(memory, verdict.pause);
      await hold($, memory, (pause) => pause.cause === "fan-out");
    } finally {
      counts.spawning -= 1;
    }
  }
  return counts.fanOutRefusal;
}

/** Gives whether the request is to be sent again. */
async function waitForReset($: Client, memory: Memory, agent: string, tries: number): Promise<boolean> {
  if (!(await isUsed($, 100))) return false;

  const hasAgreed = () => memory.counts.answers.get("limit") === "go on";
  let verdict = await askProgram($, memory, { cause: "limit", tries, hasAgreed: hasAgreed() });
  if (verdict?.pause) {
    if (!memory.counts.answers.has("limit")) openPause(memory, verdict.pause);
    await hold($, memory, (pause) => pause.cause === "limit");
    verdict = hasAgreed() ? await askProgram($, memory, { cause: "limit", tries, hasAgreed: true }) : undefined;
  }
  const until = verdict?.retryAt;
  if (!until) return false;

  if (verdict?.news && verdict.news !== memory.counts.lastNews) $.ui.log(verdict.news);
  memory.counts.lastNews = verdict?.news ?? undefined;
  try {
    await callProgram($, memory, { trigger: "wait", wait: { file: null, until } });
  } catch (error) {
    turnBrakeOff($, memory, error);
    return false;
  }
  await holdIfOverBudget($, memory, agent);
  return reasonToSendNothing(memory, agent) === undefined;
}

async function isUsed($: Client, percent: number): Promise<boolean> {
  return (await $.session.usage()).rateLimits.some((limit) => limit.percentUsed >= percent);
}
