// The schedule that the program gave us, and the heartbeat that tells the app that we are following it.

import type { Client } from "../client.ts";
import type { Memory } from "../memory.ts";
import type { ClientState, Heartbeat, Schedule } from "../protocol.ts";
import { quietly } from "../quietly.ts";
import { writeWhole } from "./mailbox.ts";

const HEARTBEAT_SECONDS = 5;

/** Without a schedule there is no heartbeat, so the app knows that no order is taken and no ping is coming. */
export async function setSchedule($: Client, memory: Memory, schedule: Schedule | undefined): Promise<void> {
  const oldHeartbeatFile = memory.schedule?.heartbeatFile;
  memory.schedule = schedule;
  if (oldHeartbeatFile === schedule?.heartbeatFile) return;
  memory.lastHeartbeat = undefined;
  if (oldHeartbeatFile) await quietly($, $.fs.remove(oldHeartbeatFile));
}

export async function writeHeartbeat($: Client, memory: Memory, state: ClientState, now: number): Promise<void> {
  const schedule = memory.schedule;
  if (schedule?.session !== state.session) return;
  const beat: Heartbeat = {
    at: now,
    prompt: state.prompt,
    pingAt: schedule.pingAt,
    warmUntil: schedule.warmUntil,
    pingObstacle: state.pingObstacle,
    isActing: memory.isActing,
    isStopped: memory.isStopped,
    refusesThreshold: Boolean(memory.refusesThreshold),
    pause: memory.pauses[0]?.pause ?? null,
  };
  const last = memory.lastHeartbeat;
  const saysTheSame = last && JSON.stringify({ ...last, at: now }) === JSON.stringify(beat);
  if (saysTheSame && Math.abs(now - last.at) < HEARTBEAT_SECONDS) return;
  await writeWhole($, schedule.heartbeatFile, beat);
  memory.lastHeartbeat = beat;
}
