// Waits until a reset can be seen from outside, so that the next command finds what this one did.

import { type Client, nowInSeconds } from "../client.ts";
import { setSchedule, writeHeartbeat } from "../link/heartbeat.ts";
import { callProgram } from "../link/program.ts";
import { readState } from "../link/session-state.ts";
import type { Memory } from "../memory.ts";

const POLL_MS = 100;
const MOST_POLLS = 40;

/** Changes whenever the client writes to the transcript, or moves to another. */
export async function transcriptMark($: Client): Promise<string> {
  const { transcriptPath } = await $.session.info();
  const status = await $.fs.stat(transcriptPath).catch(() => undefined);
  return `${transcriptPath} ${status?.size}`;
}

/** The client writes its rows a little after a command has ended. */
export async function untilVisible($: Client, memory: Memory, markBefore: string): Promise<void> {
  let lastMark = markBefore;
  for (let polls = 0; polls < MOST_POLLS; polls++) {
    await $.clock.sleep(POLL_MS);
    const mark = await transcriptMark($);
    if (mark !== markBefore && mark === lastMark) break;
    lastMark = mark;
  }
  await reportNewSession($, memory);
  await writeHeartbeat($, memory, await readState($, memory), await nowInSeconds($));
}

/** The program stores where the session came from, and says where its orders will arrive. */
async function reportNewSession($: Client, memory: Memory): Promise<void> {
  if (memory.schedule?.session === (await $.session.id())) return;
  const { schedule } = await callProgram($, memory, { trigger: "reset" });
  if (schedule) await setSchedule($, memory, schedule);
}
