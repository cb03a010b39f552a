// What the session is doing.

import type { Client } from "./client.ts";

/** Of the main conversation, as its hooks last heard. */
export type Turn = "running" | "finished" | "interrupted";

/** The client also says "busy" while only background agents work, and the conversation's cache is draining. */
export async function statusOf($: Client, stated: string, turn: Turn): Promise<string> {
  if (stated !== "busy" || turn === "running") return stated;
  const agents = await $.agent.list();
  return agents.some(({ status }) => status === "running" || status === "waiting") ? "background" : "busy";
}
