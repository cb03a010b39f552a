// Reads how the session stands: what it is doing, which model comes next, and whether a ping would work.

import type { Client, Usage } from "../client.ts";
import type { Memory } from "../memory.ts";
import type { ClientState } from "../protocol.ts";

export async function readState($: Client, memory: Memory): Promise<ClientState> {
  const info = await $.session.info();
  const usage = await $.session.usage();
  const model = await nextModel($, memory, info.promptId);
  const expiresAt = usage.promptCache?.expiresAt;
  return {
    session: await $.session.id(),
    transcript: info.transcriptPath,
    prompt: info.promptId ?? null,
    status: await status($, memory, info.state?.status ?? "unknown"),
    turn: memory.turn,
    wasRejected: memory.turn === "failed" && Boolean(memory.wasRejected),
    host: memory.host,
    compactWindow: memory.nextModel?.compactWindow ?? null,
    outage: memory.outage?.reason ?? null,
    model,
    pingObstacle: pingObstacle(memory, usage, model),
    expiresAt: expiresAt === undefined ? null : expiresAt / 1000,
    costUsd: usage.cost?.usd ?? null,
    clearedFrom: memory.clearedFrom ?? null,
    context: usage.context,
    limits: usage.rateLimits,
  };
}

/** The client also says "busy" while only background agents work. Their requests do not renew this cache. */
async function status($: Client, memory: Memory, stated: string): Promise<string> {
  if (stated !== "busy" || memory.turn === "running") return stated;
  const agents = await $.agent.list();
  const hasAgent = agents.some((agent) => agent.status === "running" || agent.status === "waiting");
  return hasAgent ? "background" : "busy";
}

/**
 * Under `opusplan`, `$.session.model()` names Sonnet even in plan mode, where Opus answers.
 * Only the context breakdown names the real model. That is slow, so it is asked for only after a change.
 */
async function nextModel($: Client, memory: Memory, promptId: string | undefined): Promise<string> {
  const chosen = await $.session.model();
  const permissionMode = await $.state.get({ plugin: "engine", key: "mode" });
  const dependsOn = JSON.stringify([chosen, permissionMode.value, promptId]);
  if (memory.nextModel?.dependsOn !== dependsOn) {
    const { breakdown } = (await $.session.usage({ breakdown: "summary" })).context;
    memory.nextModel = { model: breakdown?.model ?? chosen, compactWindow: breakdown?.rawMaxTokens, dependsOn };
  }
  return memory.nextModel.model;
}

function pingObstacle(memory: Memory, usage: Usage, model: string): ClientState["pingObstacle"] {
  // The client gives no size for the cache between a resume, a clear or a compaction and the next reply.
  if (usage.promptCache?.recacheTokens === undefined) return "nothing-to-fork";
  if (memory.turn === "interrupted") return "interrupted";
  if (memory.cachedModel && withoutVariant(memory.cachedModel) !== withoutVariant(model)) return "other-model";
  return null;
}

/** A model and its 1M variant share one cache. */
function withoutVariant(model: string): string {
  return model.replace("[1m]", "");
}
