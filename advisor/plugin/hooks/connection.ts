// What the plugin does between hooks: it listens for orders, writes heartbeats, and reports changes to the program.
// The timers only read. A process is started only when the session has changed or a wake is due.

import { type Client, nowInSeconds } from "./client.ts";
import { type Result, takeOrder, writeAnswer, writeWhole } from "./mailbox.ts";
import type { Memory } from "./memory.ts";
import { obey } from "./orders.ts";
import { callProgram, isInstalled, type Trigger } from "./program.ts";
import {
  type ClientState,
  type Heartbeat,
  type Order,
  type PluginResponse,
  REFUSALS,
  type Schedule,
} from "./protocol.ts";
import { readState } from "./session-state.ts";

const LISTEN_MS = 250;
const WATCH_MS = 1_000;
const SETTLE_MS = 300; // the client writes its transcript rows a little after a change
const HEARTBEAT_SECONDS = 5;

export async function connect($: Client, memory: Memory): Promise<void> {
  if (!(await isInstalled($))) return;
  memory.timers = [
    $.clock.every(LISTEN_MS, () => quietly($, listen($, memory))),
    $.clock.every(WATCH_MS, () => quietly($, watch($, memory))),
  ];
  lookSoon($, memory);
  memory.adviseCommand = await $.command.register({
    name: "advise",
    description: "Price each next move, or make one",
    argumentHint: "[trim|compact|handoff|warm|undo]",
    immediate: true, // so that keeping warm can be started while Claude works
  });
}

export async function disconnect($: Client, memory: Memory): Promise<void> {
  for (const timer of memory.timers.splice(0)) timer.cancel();
  showBand($, memory, null);
  await Promise.all([setSchedule($, memory, undefined), memory.adviseCommand?.dispose()]);
}

/** Looks at the session now, and again once it has settled, without waiting for the timer. */
export function lookSoon($: Client, memory: Memory): void {
  if (memory.timers.length === 0) return;
  for (const ms of [1, 100 + SETTLE_MS]) $.clock.after(ms, () => quietly($, watch($, memory)));
}

/** Logs an error in place of throwing it, so that a failure of ours never disturbs the user's session. */
export async function quietly<Value>($: Client, work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    $.ui.log(String(error), { to: "debug" });
    return undefined;
  }
}

/** Asks the program what to do. Calls are made one at a time, so that two never order the same ping. */
export function consult($: Client, memory: Memory, trigger: Trigger, typed = ""): Promise<PluginResponse> {
  const response = memory.lastCall.then(() => consultNow($, memory, trigger, typed));
  memory.lastCall = response.catch(() => undefined);
  return response;
}

export async function act($: Client, memory: Memory, order: Order): Promise<Result> {
  if (memory.isActing) {
    await writeAnswer($, order, await nowInSeconds($), { refusal: "busy" });
    return { refusal: "busy" };
  }
  memory.isActing = true;
  try {
    return await obey($, memory, order);
  } finally {
    memory.isActing = false;
    // The program must hear of the result, even if the session looks the same.
    memory.lastReported = undefined;
    memory.lastSeen = undefined;
    lookSoon($, memory);
  }
}

async function consultNow($: Client, memory: Memory, trigger: Trigger, typed: string): Promise<PluginResponse> {
  const state = await readState($, memory);
  if (trigger === "change" || trigger === "wake") memory.lastReported = state;

  let response: PluginResponse;
  try {
    response = await callProgram($, { trigger, state, arguments: typed, compaction: null });
  } catch (error) {
    // Without a schedule there is no heartbeat, so the app knows that no ping is coming.
    await setSchedule($, memory, undefined);
    throw error;
  }
  const isSwitchedOff = memory.timers.length === 0;
  if (isSwitchedOff) return response;

  if (response.schedule) await setSchedule($, memory, response.schedule);
  if (response.text && trigger !== "advise") $.ui.log(response.text);
  if (response.order) {
    const result = await act($, memory, response.order);
    // The line above the prompt already says why keeping warm has stopped.
    if (response.order.action?.type !== "warm") sayIfRefused($, result);
  }
  return response;
}

export function sayIfRefused($: Client, result: Result): void {
  if (!result.refusal) return;
  const reason = REFUSALS[result.refusal] ?? "Claude Code could not do it.";
  $.ui.log(result.detail ? `${reason} (${result.detail})` : reason);
}

async function setSchedule($: Client, memory: Memory, schedule: Schedule | undefined): Promise<void> {
  const oldHeartbeatFile = memory.schedule?.heartbeatFile;
  memory.schedule = schedule;
  if (oldHeartbeatFile === schedule?.heartbeatFile) return;
  memory.lastHeartbeat = undefined;
  if (oldHeartbeatFile) await quietly($, $.fs.remove(oldHeartbeatFile));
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
  const schedule = memory.schedule;

  showBand($, memory, schedule?.bands.findLast((band) => band.start <= now)?.text ?? null);
  if (schedule) await quietly($, writeHeartbeat($, memory, schedule, state, now));
  if (memory.isActing) return;

  if (hasSettled(memory, state, now) && isWorthReporting(memory, state)) {
    memory.lastReported = state;
    await consult($, memory, "change");
  } else if (schedule?.wakeAt != null && schedule.wakeAt <= now) {
    schedule.wakeAt = null;
    await consult($, memory, "wake");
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

/** Leaves out the cost, which moves with each request of a background agent. */
function comparable(state: ClientState): string {
  return JSON.stringify({ ...state, costUsd: null });
}

async function writeHeartbeat($: Client, memory: Memory, schedule: Schedule, state: ClientState, now: number) {
  const beat: Heartbeat = {
    at: now,
    prompt: state.prompt,
    pingAt: schedule.pingAt,
    pingObstacle: state.pingObstacle,
    isActing: memory.isActing,
  };
  const last = memory.lastHeartbeat;
  const saysTheSame = last && JSON.stringify({ ...last, at: now }) === JSON.stringify(beat);
  if (saysTheSame && Math.abs(now - last.at) < HEARTBEAT_SECONDS) return;
  memory.lastHeartbeat = beat;
  await writeWhole($, schedule.heartbeatFile, beat);
}

function showBand($: Client, memory: Memory, band: string | null): void {
  if (band === memory.band) return;
  memory.band = band;
  $.ui.invalidate("ui.render");
}
