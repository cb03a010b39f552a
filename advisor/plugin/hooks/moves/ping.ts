// Sends one small request that reads the conversation from the cache, and so renews it.

import { type Client, type Completion, nowInSeconds } from "../client.ts";
import type { Result } from "../link/mailbox.ts";
import { readState } from "../link/session-state.ts";
import type { Memory } from "../memory.ts";
import type { Ping } from "../protocol.ts";

const RETRY_MS = 2_000;

/**
 * This uses `complete` and not `fork`, because only `complete` takes a time limit and a limit on its output.
 * Without the time limit, the client would wait out a 429 and then write the whole context to an expired cache.
 */
export async function ping($: Client, memory: Memory, action: Ping): Promise<Result> {
  let failure: Result = { refusal: "late" };
  for (;;) {
    const timeoutMs = Math.floor((action.sendBy - (await nowInSeconds($))) * 1000);
    if (timeoutMs <= 0) return failure;

    const reply = await $.model.complete({ from: {}, prompt: action.prompt, maxTokens: 1, timeoutMs });
    if (reply.isAnswered || reply.reason === "empty-reply") return { usage: reply.usage, model: reply.model ?? "" };
    // With no response at all, the request may have been billed, so it is not sent again.
    if (reply.reason !== "api-error" || !reply.status) return { refusal: "no-answer" };

    failure = { refusal: "api-error", detail: `status ${reply.status}` };
    if (!isWorthRetrying(reply)) return failure;
    await $.clock.sleep(RETRY_MS);
    const { pingObstacle } = await readState($, memory);
    if (pingObstacle) return { refusal: pingObstacle };
  }
}

function isWorthRetrying(reply: Completion): boolean {
  const status = reply.status ?? 0;
  return status === 429 || status >= 500;
}
