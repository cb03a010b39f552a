// What happens when the program cannot be started, as during its upgrade: we try again, and say what had to stop.

import { turnBrakeOff } from "../brake/state.ts";
import { type Client, nowInSeconds } from "../client.ts";
import type { Memory } from "../memory.ts";
import { setSchedule } from "./heartbeat.ts";

const LONGEST_WAIT_SECONDS = 30;
const MOST_TRIES = 6; // unless a ping depends on it; after these, only a change of the session starts another
const TRIES_WITH_A_HEARTBEAT = 3;
const PING_GRACE_SECONDS = 20; // a ping is planned at least this long before the expiry

export async function noteFailure($: Client, memory: Memory, error: unknown): Promise<void> {
  const now = await nowInSeconds($);
  const reason = error instanceof Error ? error.message : String(error);
  const tries = (memory.outage?.tries ?? 0) + 1;
  const pingAt = memory.schedule?.pingAt ?? null;
  const canStillPing = pingAt !== null && now < pingAt + PING_GRACE_SECONDS;

  let retryAt: number | undefined = now + Math.min(2 ** tries, LONGEST_WAIT_SECONDS);
  if (canStillPing) {
    retryAt = Math.min(retryAt, Math.max(pingAt, now + 2));
  } else if (tries >= MOST_TRIES) {
    retryAt = undefined;
  }
  memory.outage = { ...memory.outage, reason, tries, retryAt };
  if (canStillPing) return;

  if (pingAt !== null) {
    memory.outage.band = "Stopped keeping warm: session-advisor cannot be started. Run `session-advisor doctor`.";
    $.ui.log(`${memory.outage.band} (${reason})`);
  }
  if (pingAt === null && tries < TRIES_WITH_A_HEARTBEAT) return;
  if (memory.schedule?.brake) turnBrakeOff($, memory, reason);
  await setSchedule($, memory, undefined);
}
