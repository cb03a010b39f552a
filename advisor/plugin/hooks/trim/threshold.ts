// A trim before a request. The client compacts first if its threshold is low, and our hook answers that with a trim.
// The variable must never outlive its request: Claude's commands would inherit it, and a later request would obey it.

import { type Client, nowInSeconds } from "../client.ts";
import type { ComingTrim, Memory } from "../memory.ts";

const LOWEST = "1"; // percent
const START_SECONDS = 2; // by then the client has either begun to work, or dropped the request

/** Gives false, and says why, if the client refuses. */
export async function trimBeforeNextRequest($: Client, memory: Memory, cause: ComingTrim["cause"]): Promise<boolean> {
  if (memory.isStopped) return false;
  memory.comingTrim = { cause, session: await $.session.id(), since: await nowInSeconds($) };
  memory.loweredThreshold ??= { original: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE") };
  const { deny } = await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", LOWEST).catch((error) => ({ deny: `${error}` }));
  if (deny === undefined) return true;

  memory.comingTrim = undefined;
  memory.loweredThreshold = undefined;
  memory.refusesThreshold = true;
  $.ui.log(`Nothing was trimmed: Claude Code does not let a plugin start a trim here (${deny}). /advise trim works.`);
  return false;
}

export async function restoreThreshold($: Client, memory: Memory): Promise<void> {
  if (!memory.loweredThreshold) return;
  await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", memory.loweredThreshold.original);
  memory.loweredThreshold = undefined;
  memory.restoredThresholdAt = await nowInSeconds($);
}

/** A subagent may have read the variable just before it was restored. */
export async function wasJustLowered($: Client, memory: Memory): Promise<boolean> {
  return (
    memory.loweredThreshold !== undefined || (await nowInSeconds($)) < (memory.restoredThresholdAt ?? 0) + START_SECONDS
  );
}

/** The request that the trim was meant for has gone out, or never will. */
export async function forgetComingTrim($: Client, memory: Memory): Promise<void> {
  memory.comingTrim = undefined;
  await restoreThreshold($, memory);
}

/** No hook tells us of every way in which a request can be dropped, so the timer looks too. */
export async function forgetIfDropped($: Client, memory: Memory, status: string, now: number): Promise<void> {
  const since = memory.comingTrim?.since ?? 0;
  const isAtRest = status === "idle" || status === "background";
  if (isAtRest && now > since + START_SECONDS) await forgetComingTrim($, memory);
}

/** A plugin that was reloaded at the wrong moment has forgotten that it set the variable. */
export async function restoreAfterReload($: Client): Promise<void> {
  const value = await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE");
  if (value === LOWEST) await $.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", undefined);
}
