// What the plugin does between hooks: it listens for orders, writes heartbeats, and reports changes to the program.
// The timers only read. A process is started only when the session has changed or a wake is due.

import { pauseBand, releaseAll, tendPauses } from "../brake/pauses.ts";
import { type Client, nowInSeconds } from "../client.ts";
import type { Host } from "../hosts.ts";
import type { Memory } from "../memory.ts";
import { obey, sayIfRefused } from "../moves/orders.ts";
import type { ClientState, Order, PluginResponse } from "../protocol.ts";
import { quietly } from "../quietly.ts";
import { forgetComingTrim, forgetIfDropped, restoreAfterReload } from "../trim/threshold.ts";
import { setSchedule, writeHeartbeat } from "./heartbeat.ts";
import { takeOrder } from "./mailbox.ts";
import { noteFailure } from "./outage.ts";
import { type Call, callProgram, isInstalled } from "./program.ts";
import { readState } from "./session-state.ts";

const LISTEN_MS = 250;
const WATCH_MS = 1_000;
const SETTLE_MS = 300; // the client writes its transcript rows a little after a change

export async function connect($: Client, memory: Memory, host: Host): Promise<void> {
  if (!(await isInstalled($))) return;
  memory.host = host;
  await quietly($, restoreAfterReload($));
  memory.timers = [
    $.clock.every(LISTEN_MS, () => quietly($, listen($, memory))),
    $.clock.every(LISTEN_MS, () => quietly($, tendPauses($, memory))),
    $.clock.every(WATCH_MS, () => quietly($, watch($, memory))),
  ];
  lookSoon($, memory);
  memory.adviseCommand = await $.command.register({
    name: "advise",
    description: "Price each next move, or make one",
    argumentHint:
      host === "terminal" ? "[trim|compact|handoff|undo|back 14:00|off|on]" : "[trim|compact|back 14:00|off|on]",
    immediate: true, // so that keeping warm can be started while Claude works
  });
}

export async function disconnect($: Client, memory: Memory): Promise<void> {
  for (const timer of memory.timers.splice(0)) timer.cancel();
  showBand($, memory, null);
  await quietly($, releaseAll($, memory));
  await Promise.all([setSchedule($, memory, undefined), forgetComingTrim($, memory), memory.adviseCommand?.dispose()]);
}

/** Looks at the session now, and again once it has settled, without waiting for the timer. */
export function lookSoon($: Client, memory: Memory): void {
  if (memory.timers.length === 0) return;
  for (const ms of [1, 100 + SETTLE_MS]) $.clock.after(ms, () => quietly($, watch($, memory)));
}

/** Asks the program what to do. Calls are made one at a time, so that two never order the same ping. */
export function consult($: Client, memory: Memory, call: Call): Promise<PluginResponse> {
  const response = memory.lastCall.then(() => consultNow($, memory, call));
  memory.lastCall = response.catch(() => undefined);
  return response;
}

async function consultNow($: Client, memory: Memory, call: Call): Promise<PluginResponse> {
  const state = await readState($, memory);
  if (call.trigger === "change" || call.trigger === "wake") memory.lastReported = state;

  let response: PluginResponse;
  try {
    response = await callProgram($, memory, { ...call, state });
  } catch (error) {
    await noteFailure($, memory, error);
    throw error;
  }
  const isSwitchedOff = memory.timers.length === 0;
  if (isSwitchedOff) return response;

  // A reset may have begun another session while the program was answering.
  if (response.schedule && state.session === (await $.session.id())) {
    memory.outage = undefined;
    await setSchedule($, memory, response.schedule);
    await quietly($, writeHeartbeat($, memory, await readState($, memory), await nowInSeconds($)));
    if (!response.schedule.brake) await releaseAll($, memory);
  }
  if (response.text && call.trigger !== "advise") $.ui.log(response.text);
  if (response.givesPromptBack && memory.lastTyped) await $.prompt.fill({ text: memory.lastTyped, mode: "append" });
  if (response.order) {
    const result = await act($, memory, response.order);
    // The line above the prompt already says why keeping warm has stopped.
    if (response.order.action?.type !== "warm") sayIfRefused($, result);
  }
  return response;
}

async function act($: Client, memory: Memory, order: Order) {
  try {
    return await obey($, memory, order);
  } finally {
    reportAgain($, memory);
  }
}

/** The program must hear from us, even if the session looks the same. */
export function reportAgain($: Client, memory: Memory): void {
  memory.lastReported = undefined;
  memory.lastSeen = undefined;
  lookSoon($, memory);
}

async function listen($: Client, memory: Memory): Promise<void> {
  if (!memory.schedule) return;
  const order = await takeOrder($, memory.schedule.orderFile);
  if (order) await act($, memory, order);
}

async function watch($: Client, memory: Memory): Promise<void> {
  if (!(await isInstalled($))) return disconnect($, memory);
  const state = await readState($, memory);
  const now = await nowInSeconds($);
  const { schedule, outage } = memory;

  showBand(
    $,
    memory,
    pauseBand(memory) ?? outage?.band ?? schedule?.bands.findLast((band) => band.start <= now)?.text ?? null,
  );
  await quietly($, writeHeartbeat($, memory, state, now));
  await quietly($, forgetIfDropped($, memory, state.status, now));
  if (memory.isActing) return;

  if (hasSettled(memory, state, now) && isWorthReporting(memory, state)) {
    memory.lastReported = state;
    await consult($, memory, { trigger: "change" });
  } else if (schedule?.wakeAt != null && schedule.wakeAt <= now) {
    schedule.wakeAt = null;
    await consult($, memory, { trigger: "wake" });
  } else if (outage?.retryAt !== undefined && outage.retryAt <= now) {
    outage.retryAt = undefined;
    await consult($, memory, { trigger: "wake" });
  }
}

function hasSettled(memory: Memory, state: ClientState, now: number): boolean {
  const current = comparable(state);
  if (memory.lastSeen?.state !== current) memory.lastSeen = { state: current, since: now };
  return Math.abs(now - memory.lastSeen.since) * 1000 >= SETTLE_MS;
}

function isWorthReporting(memory: Memory, state: ClientState): boolean {
  const last = memory.lastReported;
  if (!last) return true;
  if (comparable(state) === comparable(last)) return false;
  // Every request of a turn changes the state. Only the turn's start is reported, and anything that stops pings.
  const isSameTurn = state.status === "busy" && state.session === last.session && state.prompt === last.prompt;
  return !isSameTurn || state.pingObstacle !== last.pingObstacle || Boolean(memory.schedule?.awaitsReturn);
}

/** Leaves out our own failures, and the cost, which moves with each request of a background agent. */
function comparable(state: ClientState): string {
  return JSON.stringify({ ...state, costUsd: null, outage: null });
}

function showBand($: Client, memory: Memory, band: string | null): void {
  if (band === memory.band) return;
  memory.band = band;
  $.ui.invalidate("ui.render");
}
